// Approvals: who may let a write pass its caps.

#Approver: {
	// The person's credentials, which no agent may have. Make one with `mcpolyglot token create --approver`.
	tokens?: [...#Token] @append()
	// Under OAuth, a JWT approves if it has all of these claims and acts as no agent.
	claims?: {[#Text]: #Scalar}
	// The sources whose writes this person decides. All when left out.
	sources?: [...#ID]
}

#Approvals: {
	// How long a request may take, from its call to its commit.
	ttlMinutes: *60 | number & >0 & <=10080 | #Ref
	// Where each new request is announced, as to an incoming webhook of Slack.
	webhookUrl?: #URL | #Ref @secret()
}
