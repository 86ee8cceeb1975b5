"""WebNLG 3.0 in English: put facts from DBpedia into words."""
