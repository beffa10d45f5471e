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
	// The visibility expected, by table.column.
	columns?: {[#Text]: "none" | "masked" | "read"}
	// Tables that must have a row filter, or be hidden.
	filtered?: [...#Table]
	// SQL statements that must be allowed. They are judged by the lock or with validate --live, and never run.
	allow?: [...#Text]
	// SQL statements that the policy must refuse.
	refuse?: [...#Text]
}
