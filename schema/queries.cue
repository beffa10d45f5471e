// Named queries.

#Query: {
	// Shown to the model.
	description?: string
	// One statement, with :name for each parameter. Or a list of writes, which commit together or not at all.
	sql!: #Text | [...#Text | {
		// One write.
		sql!: #Text
		// Roll everything back unless it changes this many rows.
		expectRows?: int & >=0 & <=1000000000
	}]
	// The tool's arguments.
	params?: {[#Identifier]: {
		// The type of the value, or of each element of a list.
		type!: "string" | "integer" | "number" | "boolean" | "date" | "timestamp"
		// Take a list of values.
		list: *false | bool
		// Shown to the model.
		description?: string
		// Take the value from this attribute of the agent. The caller cannot set it.
		attribute?: #Identifier
		// Makes the argument optional.
		default?: #Scalar | null | [...#Scalar]
		// The only values allowed.
		enum?: [...#Scalar]
		// The lowest number allowed.
		min?: number | #Ref
		// The highest number allowed.
		max?: number | #Ref
	}}
}
