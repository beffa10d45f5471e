// Policies, as they are written. Each is one layer of the meet.

#Policy: {
	// The access to a table or operation that no key names.
	defaultAccess?: "read" | "none"
	// Access by table, schema.table or a pattern such as hr.* or export_*. For MongoDB, by collection.
	tables?: #AccessByName
	// Access by OpenAPI operation id, or by a pattern.
	operations?: #AccessByName
	// Columns, fields, or keys inside JSON values (table.column->key) that do not exist for the caller.
	denyColumns?: [...#Column]
	// By table, the only columns or fields that exist for the caller.
	allowColumns?: {[#TableKey]: [...#Text]}
	// Columns or fields that show as "[REDACTED]".
	maskColumns?: [...#Column]
	// By column, what may be learnt of it: one form, lookup, or a list of both.
	masks?: {[#Column]: #Mask | [...#Mask]}
	// The rows that exist for the caller, by table or "*": a SQL condition, or a MongoDB query document.
	rowFilters?: {[#TableKey]: #Text | {...}}
	// Tables that are exempt from this policy's own "*" filter.
	unfiltered?: [...#Table]
	// User-defined functions that may be called. Only a source's policy can add one.
	functions?: [...#Text]
	// Lowers limits.rowCap.
	maxRows?: #Count
	// Lowers limits.timeoutMs.
	statementTimeoutMs?: #Count
	// Narrows write access, by table. A part that is left out is unbounded.
	writes?: {[#TableKey]: {
		// The statements allowed.
		verbs?: [..."insert" | "update" | "delete"]
		// The columns that may be set.
		columns?: [...#Text]
	}}
	// Rows that one write may change.
	maxWritesPerCall?: #Count
	// Rows that each caller may change in an hour.
	maxWritesPerHour?: #Amount
	// Rows that one call may change once a person approves it.
	maxApprovedWrites?: #Amount
	// How long an idempotency key is remembered.
	idempotencyWindowMinutes?: number & >0
}

// What the policy of a source, a role or an agent without a role means by leaving a key out.
#PolicyDefaults: {
	defaultAccess:            "read"
	maxWritesPerCall:         1
	maxApprovedWrites:        0
	idempotencyWindowMinutes: 10
}

#Guardrail: {
	#Policy

	// The most scopes that anyone may hold.
	scopes?: #Scopes
}

#Access: "none" | "read" | "write"
#AccessByName: {[#Table]: #Access, [#Pattern]: "none" | "read"}
#Mask: "redact" | "hash" | "last4" | "domain" | "year" | "lookup"

#Table:    =~"^[^*]+$"                    @expect("a name such as orders or public.orders")
#Pattern:  =~"^(.+\\*.*|\\*.+)$"          @expect("a pattern such as hr.* or export_*")
#TableKey: string & !=""                  @expect("a name such as orders, public.orders or export_*")
#Column:   =~"^([^.]+\\.)*[^.]+$"         @expect("a column such as users.ssn, public.users.ssn or *.ssn")
#Amount:   int & >=0 & <=9007199254740991 @expect(a whole number of 0 or more)
#Key:      =~"^[\\s\\S]{32,}$"            @expect("a secret of at least 32 bytes, such as `openssl rand -hex 32` prints")
