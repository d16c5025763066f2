PYTHON ?= python
DATA ?= dynescape

.PHONY: install test lint train parity fault-check gpu-check llm-server

install: ## the product, the peers that it is tested against, and the linters
	$(PYTHON) -m pip install -e ".[dev]"

test:
	$(PYTHON) -m pytest

lint:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy --explicit-package-bases minicontiguard kernels tools

train: ## nine domains from the starter corpus
	$(PYTHON) -m minicontiguard train --domains all

parity: ## our BERT on real checkpoints, against transformers and the paper's Table 1
	$(PYTHON) -m tools.parity --data $(DATA)

fault-check: ## the faults that other detectors have had; MODEL is a model trained on DynEscape
	@test -n "$(MODEL)" || { echo "name a model: make fault-check MODEL=RUN/model"; exit 2; }
	MINICONTIGUARD_TEST_MODEL="$(MODEL)" $(PYTHON) -m pytest tests/test_reported_faults.py

gpu-check: ## test and time the kernels on a GPU; needs no network
	$(PYTHON) -m pytest tests/kernels
	$(PYTHON) -m tools.gpu_check

llm-server: ## a small LLM on loopback, to try enrichment with
	$(PYTHON) -m tools.llm_server
