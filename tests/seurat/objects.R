# Writes simulated Seurat objects. In each, the metadata says which cell is which, whatever its barcode.
library(Seurat)
set.seed(1)
rates <- matrix(rgamma(300, 0.6, 0.3), 100)

made <- function(sample, barcodes) {
  types <- sample(3, length(barcodes), replace = TRUE)
  counts <- matrix(rpois(100 * length(types), rates[, types]), 100, dimnames = list(paste0("G", 1:100), barcodes))
  about <- data.frame(cell_type = LETTERS[types], who = paste(sample, seq_along(types)), row.names = barcodes)
  CreateSeuratObject(as.sparse(counts), project = sample, meta.data = about)
}
processed <- function(object) RunPCA(ScaleData(FindVariableFeatures(NormalizeData(object))), npcs = 10)

# The samples share their barcodes, so merging adds suffixes, and keeps a layer for each.
barcodes <- sprintf("AC%d-1", 1:150)
samples <- list(a = made("a", barcodes), b = made("b", rev(barcodes)[1:120]), c = made("c", barcodes[1:30]))
merged <- merge(samples$a, samples[-1])
saveRDS(merged, "merged.rds")
saveRDS(samples, "samples.rds")
for (name in names(samples)) saveRDS(samples[[name]], paste0(name, ".rds"))

# Layers whose cells are interleaved, and an earlier sketch as the default assay.
mixed <- made("mixed", c("NA", "007", "1e3", "a,\"b\"", "é", sprintf("s_%d-1", 1:295)))
mixed[["RNA"]] <- split(mixed[["RNA"]], f = rep(c("x", "y"), 150))
saveRDS(SketchData(processed(mixed), ncells = 20, method = "Uniform"), "sketched.rds")

options(Seurat.object.assay.version = "v3")
saveRDS(processed(made("old", c("=1+1", "-x", sprintf("%d", 298:1)))), "old.rds")
