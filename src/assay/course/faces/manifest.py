"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "detect_faces": ["detect_faces", "crop_faces", "hog"],
    "identify_faces": ["identify_faces", "verify_faces"],
}
ESTIMATORS = {"transformers": ["FaceCropper", "HOGFeatures"]}
NEEDS = {"skimage": ["detect_faces", "crop_faces", "hog", "FaceCropper", "HOGFeatures"]}
SCRIPTS = {
    "with_exporting": ["detect_faces", "crop_faces", "hog", "identify_faces", "verify_faces"]
}
