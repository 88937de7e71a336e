.PHONY: verify verify-quick
VERIFY = AGENCY="$(abspath $(BUILD))/agency" python3 -B verify

verify verify-quick: configure
	@tools/install-packages packages/test-verify.txt
	@cmake --build $(BUILD) -j $(JOBS) --target explore
	@$(VERIFY)/check.py --jobs $(JOBS) '$(ONLY)' \
		$(if $(filter verify-quick,$@),--quick) $(if $(RECORD),--record)
	@$(if $(ONLY),:,$(VERIFY)/test_checkers.py)
