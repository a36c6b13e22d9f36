from pyoptim._core.config import *
from pyoptim._core.conversions import *
from pyoptim._core.descent import *
from pyoptim._core.least_squares import *
from pyoptim._core.linear import *
from pyoptim._core.linear_model import *
from pyoptim._core.sgd import *
from pyoptim._core.svm import *
