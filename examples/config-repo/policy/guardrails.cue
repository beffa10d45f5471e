package policy

// What no source, role or agent can undo. Give this file to the security team in CODEOWNERS.
guardrails: {
	denyColumns: ["*.password_hash", "*.ssn"]
	maxRows: 500
	sources: shop: tables: payroll: "none"
}

tests: [{
	agent:  "*"
	source: "shop"
	tables: payroll:                    "none"
	columns: "customers.password_hash": "none"
}]
