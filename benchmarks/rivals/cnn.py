"""The classroom network in plain Keras: cnn.py FOLDER, which holds train/ and test/ by class"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from PIL import Image

root, sides = Path(sys.argv[1]), {}
names = sorted(folder.name for folder in (root / "train").iterdir())
for side in "train", "test":
    # Shuffled, since Keras validates on the last rows.
    files = np.random.default_rng(0).permutation(sorted((root / side).glob("*/*")))
    pixels = np.array([np.asarray(Image.open(file)) for file in files]) / 255
    sides[side] = pixels, np.array([names.index(file.parent.name) for file in files])

keras.utils.set_random_seed(0)
flow = images = keras.Input((32, 32, 3))
for _ in range(2):
    flow = keras.layers.Conv2D(filters=32, kernel_size=4, activation="relu")(flow)
    flow = keras.layers.MaxPooling2D()(flow)
flow = keras.layers.Dense(units=256, activation="relu")(keras.layers.Flatten()(flow))
network = keras.Model(images, keras.layers.Dense(len(names), activation="softmax")(flow))
network.compile(optimizer="adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
network.fit(
    *sides["train"],
    epochs=25,
    validation_split=0.1,
    callbacks=[keras.callbacks.EarlyStopping(patience=2)],
    verbose=0,
)
_, accuracy = network.evaluate(*sides["test"], verbose=0)
print(json.dumps({"evaluate.accuracy": accuracy}))
