# The page's own checks, and the Node.js packages that they and the browser tests need.
PAGE_FILES = viewer/page/*.js viewer/page/*.ts viewer/page/*.css viewer/page/*.html \
    tests/viewer/*.js eslint.config.js

.PHONY: lint-page format-page screenshot
test-packages: node_modules/.package-lock.json
lint: $(if $(FILES),,lint-page)
format: $(if $(FILES),,format-page)

node_modules/.package-lock.json: package-lock.json
	@npm ci --loglevel=error --engine-strict --ignore-scripts --no-audit --no-fund

lint-page: node_modules/.package-lock.json
	@npx prettier --log-level warn --check $(PAGE_FILES)
	@npx eslint --max-warnings 0 $(filter %.js,$(PAGE_FILES))
	@npx tsc --project viewer

format-page: node_modules/.package-lock.json
	@npx prettier --log-level warn --write $(PAGE_FILES)

screenshot: all node_modules/.package-lock.json
	@tools/install-packages packages/test-viewer.txt packages/screenshot.txt
	@AGENCY=$(BUILD)/agency node tests/viewer/screenshot.js $(BUILD)/viewer.png
	@pngquant --force --nofs --strip --output docs/images/viewer.png $(BUILD)/viewer.png
