// The config's own tests.

#Test: {
	// An agent's id, or "*" for every agent that has the source. The source's own policy when left out.
	agent?: #ID | "*"
	// A source's id. It may be left out when there is only one.
	source?: #ID
	// The access expected.
	tables?: {[#Table]: #Access}
	// The access expected.
	operations?: {[#Text]: #Access}
	// The visibility expected, by table.column or table.column->key. "masked" is any mask.
	columns?: {[#Text]: "none" | "masked" | "read" | #Mask | [...#Mask]}
	// All that a write to each table may use.
	writes?: {[#Table]: {
		// The statements.
		verbs?: [..."insert" | "update" | "delete"]
		// The columns that may be set; "*" is any.
		columns?: [...#Text]
	}}
	// Tables that must have a row filter, or be hidden.
	filtered?: [...#Table]
	// SQL statements that must be allowed. They are judged by the lock or with validate --live, and never run.
	allow?: [...#Text]
	// SQL statements that the policy must refuse.
	refuse?: [...#Text]
}
