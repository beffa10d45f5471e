// Policies, as they are written. Each is one layer of the meet.

#Policy: {
	// The access to a table or operation that no key names.
	defaultAccess?: "read" | "none"
	// Access by table, schema.table or schema.*. For MongoDB, by collection.
	tables?: {[#Table]: #Access, [#WholeSchema]: "none" | "read"}
	// Access by OpenAPI operation id.
	operations?: {[#Text]: #Access}
	// Columns or fields that do not exist for the caller.
	denyColumns?: [...#Column]
	// Columns or fields that show as "[REDACTED]".
	maskColumns?: [...#Column]
	// The rows that exist for the caller, by table or "*": a SQL condition, or a MongoDB query document.
	rowFilters?: {[#Table]: #Text | {...}, ["*"]: #Text | {...}}
	// Tables that are exempt from this policy's own "*" filter.
	unfiltered?: [...#Table]
	// User-defined functions that may be called. Only a source's policy can add one.
	functions?: [...#Text]
	// Lowers limits.rowCap.
	maxRows?: #Count
	// Lowers limits.timeoutMs.
	statementTimeoutMs?: #Count
	// Rows that one write may change.
	maxWritesPerCall?: #Count
	// How long an idempotency key is remembered.
	idempotencyWindowMinutes?: number & >0
}

// What the policy of a source, a role or an agent without a role means by leaving a key out.
#PolicyDefaults: {
	defaultAccess:            "read"
	maxWritesPerCall:         1
	idempotencyWindowMinutes: 10
}

#Guardrail: {
	#Policy

	// The most scopes that anyone may hold.
	scopes?: #Scopes
}

#Access: "none" | "read" | "write"
#Table:       =~"^[^*]+$"                                   @expect("a name such as orders or public.orders")
#WholeSchema: =~"^[^*]+\\.\\*$"                             @expect("a whole schema such as hr.*")
#Column:      =~"^((\\*|[^.*]+)\\.)*[^.*]+$"                @expect("a column such as users.ssn, public.users.ssn or *.ssn")
