.PHONY: api lint-api
api:
	@python3 tools/api.py

lint: $(if $(FILES),,lint-api)
lint-api:
	@python3 tools/api.py --check
