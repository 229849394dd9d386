# In each folder named: opens the user's object, pastes the exported lines, and writes what R then sees.
library(Seurat)
Assays <- function(...) stop("Bioconductor has a function of this name too.")

seen <- function() {
  source("open.R", local = TRUE)
  counts <- LayerData(JoinLayers(as(object[["RNA"]], "Assay5")), "counts")
  source("lines.R", local = TRUE, encoding = "UTF-8")
  cells <- colnames(object[["sketch"]])
  stopifnot(
    DefaultAssay(object) == "sketch", inherits(object[["sketch"]], "Assay5"),
    setequal(Layers(object), c("counts", "data")),
    all(LayerData(object, "counts")[rownames(counts), cells] == counts[, cells])
  )
  source("project.R", local = TRUE)
  cbind(object[[]], in_sketch = colnames(object) %in% cells)
}

for (folder in commandArgs(TRUE)) {
  setwd(folder)
  tryCatch(
    write.csv(seen(), "seen.csv", row.names = FALSE, na = "", fileEncoding = "UTF-8"),
    error = function(error) writeLines(conditionMessage(error), "error.txt")
  )
}
