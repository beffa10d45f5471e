package connectors

// Protection is what keeps a connection to a server from being read or changed on its way.
type Protection struct {
	Key       string // that names the server: url or readUrl
	TLS       TLS
	Tunnelled bool // it runs through SSH
	Public    bool // the server is outside the private networks
}

// TLS is how much of TLS a connection has. More is safer.
type TLS uint8

const (
	NoTLS            TLS = iota
	UnverifiedTLS        // any certificate is accepted
	ChainVerifiedTLS     // a trusted CA signed the certificate, for whatever name
	VerifiedTLS
)

func (t TLS) String() string {
	return [...]string{"no TLS", "TLS, certificate not verified", "TLS, certificate verified but not its name", "TLS, certificate and name verified"}[t]
}
