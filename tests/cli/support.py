import csv
import io

import networkx as nx

KARATE = nx.karate_club_graph()
PREDICT = "predict path.csv -i cn -q"
PREDICT_OUTPUT = "source,target,score\na,c,1.0\n"


def parse_csv(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def format_links(links):
    """Return the CSV of links whose labels need no quotes."""
    return "source,target,score\n" + "".join(f"{u},{v},{score}\n" for u, v, score in links)
