package connectors

// A Processor is a caller's share of the gateway's processors.
type Processor interface {
	// Enter waits for the caller's turn, or for the call's end. Unless it fails, Leave must follow.
	Enter() error
	Leave()
}

// Compute runs work in the caller's turn. It is for all that does no I/O and that a caller can make costly,
// such as parsing. Without turns, one caller's 64 costly statements would queue ahead of everyone else's calls.
// Work must not use Compute itself.
func (c *Call) Compute(work func() error) error {
	if c.Processor == nil {
		return work()
	}
	if err := c.Processor.Enter(); err != nil {
		return err
	}
	defer c.Processor.Leave()
	return work()
}
