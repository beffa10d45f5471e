package policy

// Scopes for SQL that changes nothing.
#ReadOnly: ["schema:read", "tables:read", "query:raw"]

// A deny-by-default policy that opens these tables for reading.
#Reads: {
	#tables: [...string]
	defaultAccess: "none"
	tables: {
		for name in #tables {(name): "read"}
		...
	}
	...
}
