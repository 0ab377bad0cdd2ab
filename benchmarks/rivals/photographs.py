"""Transfer learning by hand: photographs.py FOLDER, which holds train/CLASS/ and test/CLASS/"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from huggingface_hub import snapshot_download
from keras.src import backend
from keras.src.backend.common import masking
from sklearn.linear_model import LogisticRegression

# keras-hub 0.32 looks for these where Keras had them before 3.16.
backend.get_keras_mask, backend.set_keras_mask = masking.get_keras_mask, masking.set_keras_mask
import keras_hub  # noqa: E402

SIZE = 196
MEAN, DEVIATION = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])

weights = snapshot_download("facebook/dinov2-small", allow_patterns=["*.json", "*.safetensors"])
backbone = keras_hub.models.Backbone.from_preset(weights, image_shape=(SIZE, SIZE, 3))


def features_and_classes(side):
    files = sorted(Path(sys.argv[1], side).glob("*/*.jpg"))
    images = np.float32([keras.utils.load_img(file, target_size=(SIZE, SIZE)) for file in files])
    tokens = backbone.predict({"images": (images / 255 - MEAN) / DEVIATION}, verbose=0)
    features = np.hstack([tokens[:, 0], tokens[:, 1:].mean(axis=1)])
    return features, [file.parent.name for file in files]


classifier = LogisticRegression(max_iter=1000).fit(*features_and_classes("train"))
print(json.dumps({"evaluate.accuracy": classifier.score(*features_and_classes("test"))}))
