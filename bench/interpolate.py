"""Times SciPy's RBFInterpolator on the files x, y, query and truth in a folder. Usage: FOLDER COLUMNS [NEIGHBORS]."""
import json
import sys
import time

import numpy as np
from scipy.interpolate import RBFInterpolator

folder, columns, *neighbors = sys.argv[1:]
x, y, query, truth = (np.fromfile(f"{folder}/{name}") for name in ("x", "y", "query", "truth"))
start = time.perf_counter()
surface = RBFInterpolator(x.reshape(-1, int(columns)), y, neighbors=int(neighbors[0]) if neighbors else None)
guess = surface(query.reshape(-1, int(columns)))
print(json.dumps({"seconds": time.perf_counter() - start, "rmse": float(np.sqrt(np.mean((guess - truth) ** 2)))}))
