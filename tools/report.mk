.PHONY: report dist

report:
	@tools/install-packages packages/report.txt
	@python3 -B tools/report.py

# The files that Git tracks, as they stand.
dist: report
	@rm -rf build/dist Assignment-01.zip
	@mkdir -p build/dist/Assignment-01/src build/dist/Assignment-01/doc
	@git ls-files -z >build/dist/files
	@xargs -0 -a build/dist/files cp -P --parents -t build/dist/Assignment-01/src
	@cp docs/report.pdf build/dist/Assignment-01/doc
	@cd build/dist && zip -qry ../../Assignment-01.zip Assignment-01
	@echo "Wrote Assignment-01.zip"
