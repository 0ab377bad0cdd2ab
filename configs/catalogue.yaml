# The data sets that an experiment can name. `target` is used where the experiment names none.

iris:
  about: Four measurements of 150 iris flowers of three species.
  credit: Collected by Edgar Anderson and published by R. A. Fisher; scikit-learn's copy.
  scikit_learn_file: iris.csv
  columns: [sepal_length, sepal_width, petal_length, petal_width]
  units: {sepal_length: cm, sepal_width: cm, petal_length: cm, petal_width: cm}
  target: species
  classes: [setosa, versicolor, virginica]

wine:
  about: Chemical analyses of 178 Italian wines from three cultivars.
  credit: Published by Forina et al.; scikit-learn's copy.
  scikit_learn_file: wine_data.csv
  columns: [Alcohol, Malic.acid, Ash, Acl, Mg, Phenols, Flavanoids, Nonflavanoid.phenols, Proanth,
    Color.int, Hue, OD, Proline]
  target: Wine
  classes: [1, 2, 3]

breast_cancer:
  about: Cell nuclei of 569 breast masses, malignant or benign.
  credit: Published by Wolberg, Street and Mangasarian; scikit-learn's copy.
  scikit_learn_file: breast_cancer.csv
  columns: [
    mean radius, mean texture, mean perimeter,
    mean area, mean smoothness, mean compactness,
    mean concavity, mean concave points, mean symmetry,
    mean fractal dimension, radius error, texture error,
    perimeter error, area error, smoothness error,
    compactness error, concavity error, concave points error,
    symmetry error, fractal dimension error, worst radius,
    worst texture, worst perimeter, worst area,
    worst smoothness, worst compactness, worst concavity,
    worst concave points, worst symmetry, worst fractal dimension]
  target: diagnosis
  classes: [malignant, benign]

diabetes:
  about: Ten measurements of 442 patients, and how their diabetes had progressed a year later.
  credit: Published by Efron, Hastie, Johnstone and Tibshirani; scikit-learn's copy, unscaled.
  target: progression

digits:
  about: 1,797 handwritten digits of 8 × 8 pixels, each from 0 to 16.
  credit: Published by Alpaydin and Kaynak; scikit-learn's copy.
  target: digit

auto_mpg:
  about: Fuel use and specifications of 398 cars from 1970 to 1982.
  credit: From StatLib, through the UCI repository and the packages vega_datasets and ISLP.
  file: auto_mpg.csv
  units: {mpg: miles per gallon, displacement: cubic inches, weight: lb, acceleration: s to 60 mph}
  target: mpg

china_gdp:
  about: China's GDP from 1960 to 2014.
  credit: World Bank figures (CC BY 4.0), through the R package tsibbledata.
  file: china_gdp.csv
  units: {Value: US dollars}
  target: Value

world_economy:
  about: GDP and population of 263 countries and regions, 1960 to 2017.
  credit: World Bank figures (CC BY 4.0), through the R package tsibbledata.
  file: world_economy.csv.gz
  units: {GDP: US dollars}

fuel_consumption:
  about: Fuel use and CO2 emissions of 1,067 cars sold in Canada in 2014.
  credit: Published by Natural Resources Canada.
  file: FuelConsumption.csv
  url: https://raw.githubusercontent.com/jadijadi/machine_learning_with_python_jadi/0f1241f77bcb35197f8c083e34e9ce846efc156d/FuelConsumption.csv
  sha256: 79a51cbe05a07c47cac6e0ee3efd16a6bddae8b3f76fcd8b3b7284eed16def7d
  units:
    ENGINESIZE: L
    FUELCONSUMPTION_CITY: L/100 km
    FUELCONSUMPTION_HWY: L/100 km
    FUELCONSUMPTION_COMB: L/100 km
    CO2EMISSIONS: g/km
  target: CO2EMISSIONS

cars:
  about: Engine volume, weight and CO2 emissions of 36 cars.
  credit: Published by W3Schools.
  file: cars.csv
  url: https://raw.githubusercontent.com/spike2025-art/eportfolio-uoe/3841ba0bb63574e97ee721d3c34d8e0af2abd7c1/cars%20(1).csv
  sha256: a9495f4a674ed462b24d54dabb2076395158fc96d6c6a1bb5211460c2969e774
  units: {Volume: cm³, Weight: kg, CO2: g/km}
  target: CO2

weather_aus:
  about: 142,193 days of weather at Australian stations.
  credit: From the Australian Bureau of Meteorology, through the R package rattle; no open licence.
  file: weatherAUS.csv.zip
  url: https://raw.githubusercontent.com/Rohitbachchhe17/Rainfall_prediction/c087892d1a2a9c5143bae708e84bb67665d6adf1/weatherAUS.csv.zip
  sha256: ebc545918565caf144b50590ce1ec7f26aac8dd81935aba9c31ec9dfc9e7a906
  units: {MinTemp: °C, MaxTemp: °C, Temp9am: °C, Temp3pm: °C, Rainfall: mm, Evaporation: mm,
    Sunshine: hours, WindGustSpeed: km/h, WindSpeed9am: km/h, WindSpeed3pm: km/h,
    Humidity9am: "%", Humidity3pm: "%", Pressure9am: hPa, Pressure3pm: hPa,
    Cloud9am: eighths, Cloud3pm: eighths}
  target: RainTomorrow

cifar10:
  about: 60,000 colour images of 32 × 32 pixels in ten classes, of which 10,000 are the test set.
  credit: Published by Krizhevsky, Nair and Hinton; downloaded by Keras.
  address: https://storage.googleapis.com/tensorflow/tf-keras-datasets/cifar-10-python.tar.gz
  by_hand: Fetch it by hand and save it as ~/.keras/datasets/cifar-10-batches-py-target_archive.
  target: label
  classes: [airplane, automobile, bird, cat, deer, dog, frog, horse, ship, truck]

olivetti_faces:
  about: Ten photographs each of 40 people, 64 × 64 pixels.
  credit: Taken at AT&T Laboratories Cambridge; downloaded by scikit-learn.
  address: https://ndownloader.figshare.com/files/5976027
  by_hand: Copy olivetti_py3.pkz from a machine that has it into the folder that ASSAY_DATA names.
  target: person
