//go:build !linux

package reload

// writers cannot see open files here, so a file counts as whole once it stops changing.
type writers struct{}

func watchWriters() *writers    { return &writers{} }
func (writers) follow(snapshot) {}
func (writers) busy() bool      { return false }
func (writers) close()          {}
