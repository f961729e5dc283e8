"""A unit is one call of `Predictor.predict`. Usage: python -m tools.bench.workers.predictor CONFIG NODES"""

import random
import sys

from gigl_like import Predictor
from tools.bench.workers.pace import serve

if __name__ == "__main__":
    predictor, nodes = Predictor(sys.argv[1], device="cpu"), int(sys.argv[2])
    serve(predictor.predict([random.randrange(nodes)]) for _ in iter(int, 1))
