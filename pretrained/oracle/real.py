"""Records Transformers' results on real models, for the tests that are given those: python -B real.py"""

from reference import TESTDATA, Reference

TO_GERMAN = "translate English to German: "
LONG_SOURCE = (
    "Although the bridge had been closed since March, the council did not say when the work would "
    "end, how much it would cost, or whether the ferry would keep running in winter."
)
LONG_TARGET = (
    "Obwohl die Brücke seit März gesperrt war, sagte der Rat nicht, wann die Arbeiten enden würden, wie viel "
    "sie kosten würden oder ob die Fähre im Winter weiter fahren würde."
)
ARTICLE = (
    "The town's only bridge will stay closed until autumn, the council said on Monday. Engineers found cracks "
    "in two of its pillars in March. A ferry now carries about 900 people a day across the river, and shops on "
    "the north bank say that they have lost a third of their trade. The repairs will cost four million euros."
)

T5_PAIRS = [
    (TO_GERMAN + "The house is small.", "Das Haus ist klein."),
    (TO_GERMAN + "Two children wait for the bus in the rain.", "Zwei Kinder warten im Regen auf den Bus."),
    ("translate English to French: Where is the station?", "Où est la gare ?"),
    (TO_GERMAN + LONG_SOURCE, LONG_TARGET),
]
BART_PAIRS = [(ARTICLE, "The bridge will stay closed until autumn. Repairs will cost four million euros.")]
MODELS = {"google-t5/t5-small": T5_PAIRS, "google/flan-t5-small": T5_PAIRS, "facebook/bart-large-cnn": BART_PAIRS}

if __name__ == "__main__":
    for name, pairs in MODELS.items():
        Reference(name).record(TESTDATA / f"{name.split('/')[1]}.jsonl", pairs)
