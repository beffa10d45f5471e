package policy

roles: {
	analyst: {
		scopes: #ReadOnly
		sources: shop: policy: #Reads & {
			#tables: ["countries", "customers", "orders"]
			maskColumns: ["customers.phone"]
		}
	}
	tenant: sources: shop: policy: #Reads & {
		#tables: ["countries", "customers"]
		tables: orders:  "write"
		rowFilters: "*": "tenant_id = :tenant"
		unfiltered: ["countries"]
	}
}

// Nobody has the tokens behind these hashes. Make your own with `mcpolyglot token create ID`.
agents: dashboards: {
	role: "analyst"
	tokens: [{hash: "d310acc81cda4f50d59ce3853c601b61c5bd406c8b9ca9162a258eebf589092d"}]
}

_tenants: {
	acme: {id: 7, hash: "6978812824520f8a97ce951664d2199bea9a531cc2802343be6a8ae3d6f8487d"}
	globex: {id: 8, hash: "ad8dda57150d2b2f08febcfd65879e86e084f0974f9e562e50e521ff381c13ab"}
}

for name, t in _tenants {
	agents: (name): {
		role: "tenant"
		attributes: tenant: t.id
		tokens: [{hash: t.hash}]
	}
}
