"""Draw the README's plot: ``python docs/picture.py``. The purchases are synthetic."""

from pathlib import Path

from matplotlib.figure import Figure

from nx_dcclp import Predictor, plot

docs_directory = Path(__file__).parent
predictor = Predictor(docs_directory / "purchases.csv")
figure = Figure((8, 3.4), layout="constrained")
plot.links(predictor, predictor.top(3), ax=figure.subplots()).set_title("")
figure.savefig(docs_directory / "purchases.png", dpi=100)
