# Every experiment starts from these. The defaults of steps are in their signatures: `assay steps`.
seed: 0
