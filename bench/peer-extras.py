"""The scikit-learn side of two jobs. Usage: python peer-extras.py row COLUMNS CENTERS | csv FILE CENTERS MODEL"""
import sys

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

job, first, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
if job == "row":
    import timeit

    x = np.random.default_rng(0).normal(size=(4 * count, int(first)))
    gamma = 1 / x.shape[1]
    model = Ridge(1e-3).fit(rbf_kernel(x, x[:count], gamma=gamma), np.sin(x[:, 0]))
    once = lambda: model.predict(rbf_kernel(x[-1:], x[:count], gamma=gamma))
    print(min(timeit.repeat(once, number=200, repeat=10)) / 200)
else:
    import pickle

    import pandas as pd
    from sklearn.cluster import KMeans

    table = pd.read_csv(first)
    y = table.pop("y").to_numpy()
    x = table.to_numpy()
    centers = KMeans(count, n_init=1, random_state=0).fit(x).cluster_centers_
    model = Ridge(1e-3, copy_X=False).fit(rbf_kernel(x, centers, gamma=1 / x.shape[1]), y)
    with open(sys.argv[4], "wb") as file:
        pickle.dump((centers, model), file)
