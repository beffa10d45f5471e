// Named queries.

#Query: {
	// Shown to the model.
	description?: string
	// One statement, with :name for each parameter.
	sql!: #Text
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
