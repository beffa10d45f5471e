package schema

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// sharedAddresses are RFC 6598's, which Tailscale and many clusters use.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// privateSuffixes end the names that nobody can register in the public DNS.
var privateSuffixes = []string{".localhost", ".internal", ".local", ".localdomain", ".svc", ".lan", ".home.arpa"}

// IsPrivateHost reports whether an IP address or a name belongs to this machine or a private network. It resolves nothing.
func IsPrivateHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.Unmap()
		return address.IsLoopback() || address.IsPrivate() || address.IsLinkLocalUnicast() ||
			address.IsUnspecified() || sharedAddresses.Contains(address)
	}
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	if !strings.Contains(name, ".") {
		// Some resolvers read a bare number as an IPv4 address.
		return strings.Trim(name, "0123456789") != "" && !strings.HasPrefix(name, "0x")
	}
	return slices.ContainsFunc(privateSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// IsExposedURL reports whether a request to this URL would cross a public network without TLS.
func IsExposedURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && !IsPrivateHost(u.Hostname())
}
