PYTHON ?= python
DATA ?= dynescape
OPEN ?= open

.PHONY: install test lint train speller shipped compare parity bench gpu-check llm-server

install: ## the product, the peers that it is tested against, and the linters
	$(PYTHON) -m pip install -e ".[dev]"

test:
	$(PYTHON) -m pytest

lint:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy --explicit-package-bases minicontiguard kernels tools

train: ## the starter corpus's eleven domains
	$(PYTHON) -m minicontiguard train --domains all

speller: ## teach a new speller from random edits, and put it in weights/
	$(PYTHON) -m tools.speller

shipped: ## train the detector that ships, and put it in weights/; after a kill, it goes on where it was
	$(PYTHON) -m minicontiguard train --preset shipped --data $(OPEN) --data $(DATA) --out runs/shipped
	rm -rf runs/shipped-copy && cp -R runs/shipped/model runs/shipped-copy
	rm -rf weights/detector && mv runs/shipped-copy weights/detector

compare: ## our figures beside Detoxify's
	$(PYTHON) -m tools.compare --dynescape $(DATA) --open $(OPEN) $(OPTIONS)

parity: ## our BERT on real checkpoints, against transformers and the paper's Table 1
	$(PYTHON) -m tools.parity --data $(DATA)

bench: ## speed and footprint, side by side with the peers
	$(PYTHON) -m tools.bench --data $(DATA) --open $(OPEN) $(PARTS)

gpu-check: ## check and time the kernels, training and scoring on a GPU; needs no network
	$(PYTHON) -m tools.gpu_check $(PARTS)

llm-server: ## a small LLM on loopback, to try enrichment with
	$(PYTHON) -m tools.llm_server
