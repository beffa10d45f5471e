package dial

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// clientConfig reads the keys anew for each handshake, so that they can be rotated. It is good until ctx ends.
func clientConfig(ctx context.Context, config *schema.SSH, address string) (*ssh.ClientConfig, error) {
	check, err := knownhosts.New(config.KnownHosts)
	if err != nil {
		return nil, fmt.Errorf("its knownHosts cannot be read, and the host key is always verified: %w", err)
	}
	signers, err := userKeys(ctx, config.KeyFile)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User:              config.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signers...)},
		HostKeyAlgorithms: hostKeyAlgorithms(check, address),
		HostKeyCallback: func(host string, remote net.Addr, key ssh.PublicKey) error {
			return explainHostKey(check(host, remote, key), key, config)
		},
	}, nil
}

func userKeys(ctx context.Context, keyFile string) ([]ssh.Signer, error) {
	if keyFile == "" {
		return agentKeys(ctx)
	}
	text, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, fmt.Errorf("its keyFile cannot be read: %w", err)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, errors.New("its keyFile has a passphrase; add the key to ssh-agent, and leave keyFile out")
	}
	if err != nil {
		return nil, fmt.Errorf("its keyFile %s is no private key", keyFile)
	}
	return []ssh.Signer{signer}, nil
}

func agentKeys(ctx context.Context) ([]ssh.Signer, error) {
	path := os.Getenv("SSH_AUTH_SOCK")
	if path == "" {
		return nil, errors.New("it has no keyFile, and SSH_AUTH_SOCK names no agent")
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, fmt.Errorf("the SSH agent cannot be reached: %w", err)
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	signers, err := agent.NewClient(socket).Signers()
	if err == nil && len(signers) == 0 {
		err = errors.New("the SSH agent holds no key; add one with ssh-add")
	}
	return signers, err
}

func explainHostKey(err error, key ssh.PublicKey, config *schema.SSH) error {
	mismatch, ok := errors.AsType[*knownhosts.KeyError](err)
	if !ok {
		return err
	}
	if len(mismatch.Want) > 0 {
		return fmt.Errorf("its host key %s is not the one in %s. If the key was really changed, replace that line",
			ssh.FingerprintSHA256(key), config.KnownHosts)
	}
	return fmt.Errorf("its host key %s is not in %s. If that is the right key, add the output of `ssh-keyscan -p %d %s`",
		ssh.FingerprintSHA256(key), config.KnownHosts, config.Port, config.Host)
}

// hostKeyAlgorithms prefers the kinds of key that known_hosts has for a host. A server has several, and shows only one.
func hostKeyAlgorithms(check ssh.HostKeyCallback, address string) []string {
	// The package tells which keys it knows only when it is shown another.
	stranger, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, new(net.TCPAddr), stranger))
	if !ok {
		return nil
	}
	var preferred, others []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		if slices.ContainsFunc(mismatch.Want, func(known knownhosts.KnownKey) bool { return verifies(known, algorithm) }) {
			preferred = append(preferred, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return append(preferred, others...)
}

// verifies reports whether a line of known_hosts can vouch for a host key of this algorithm.
func verifies(known knownhosts.KnownKey, algorithm string) bool {
	if isAuthority(known) {
		return strings.Contains(algorithm, "-cert-")
	}
	if known.Key.Type() == ssh.KeyAlgoRSA {
		return algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512
	}
	return algorithm == known.Key.Type()
}

func isAuthority(known knownhosts.KnownKey) bool {
	text, _ := os.ReadFile(known.Filename) // it was just read
	lines := strings.Split(string(text), "\n")
	return known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority")
}
