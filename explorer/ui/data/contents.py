"""What was read from the open data, and how to read it differently."""

from explorer.data.expression import SCALES
from explorer.data.prepare import is_stored, spaces
from explorer.data.quality import left_out
from explorer.session.session import Session
from explorer.ui.parts.controls import Control
from explorer.ui.parts.section import Section, column, row
from explorer.ui.parts.text import Text, heading, note, tag
from explorer.ui.parts.transfer import Upload

TABLE = "data.options.label_table"


class Contents(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._words, use = Text(), session.data.use_label_table
        table = Control("text", "Path of a label table", placeholder="Seurat, Loupe or GEO metadata")
        table.entered = lambda: use(table.value)  # the same path again reads the table afresh
        self._matrix = row(
            self.select("Matrix", "data.options.matrix", self._matrices),
            self.select("Its values are", "data.options.scale", self._scales),
        )
        self._reading = column(
            self._matrix,
            row(
                self.tie(table, lambda: {"value": self.choice(TABLE) or ""}, use, TABLE),
                Upload(session, "Upload a label table…", lambda paths: use(str(paths[0]))),
            ),
        )
        self.layout = column(heading("What is open"), self._words, self._reading)
        self.watch(self._draw, self.study)

    def _matrices(self) -> dict[str, str | None]:
        if (study := self.session.study) is None:
            return {}
        chosen_for_you = f"{study.dataset.matrix or 'none'} (chosen for you)"
        automatic = chosen_for_you if study.settings.options.matrix is None else "Choose for me"
        return {automatic: None, **{name: name for name in study.dataset.matrices}}

    def _scales(self) -> dict[str, str | None]:
        study = self.session.study
        found = study and study.dataset.expression and study.settings.options.scale is None
        return {
            f"{study.dataset.scale} (detected)" if found else "Detect": None,
            **{name: name for name in SCALES},
        }

    def _draw(self) -> None:
        study = self.session.study
        self._reading.visible, self._matrix.visible = (
            study is not None,
            bool(study and study.dataset.matrices),
        )
        if study is None:
            return self._words.display(note("Nothing yet."))
        dataset = study.dataset
        computed = "" if is_stored(dataset, study.space) else f", {study.points.shape[1]} components"
        gone = ", ".join(f"{count:,} ({reason})" for reason, count in left_out(dataset).items())
        self._words.display(
            tag(
                "p", tag("b", dataset.source.name), f": {dataset.n_cells:,} cells, {dataset.n_genes:,} genes."
            ),
            *(note(text, "") for text in dataset.notes),
            note(f"Left out: {gone}." if gone else "No cell is left out.", ""),
            note(f"The space is {study.space}{computed}: {spaces(dataset)[study.space].rstrip('.')}.", ""),
        )
