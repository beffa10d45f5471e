package review

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// connection compares how a source is reached. Like a new URL, any change may lead to other data.
func (d *differ) connection(old, now *schema.Source) {
	was, is := old.Connection, now.Connection
	if was.ReadURL.Reveal() != is.ReadURL.Reveal() {
		d.hidden(Widened, "source", "readUrl", addressOf(was.ReadURL.Reveal(), true), addressOf(is.ReadURL.Reveal(), true))
	}
	d.secret(Widened, "source", "password", was.Password, is.Password)
	if before, after := argsOf(was.PasswordCommand), argsOf(is.PasswordCommand); !slices.Equal(before, after) {
		d.hidden(Widened, "source", "passwordCommand", commandText(before), commandText(after))
	}
	d.text(Widened, "source", "ssh", sshText(was.SSH), sshText(is.SSH))
	d.text(widenedIf(!is.VerifyTLS), "source", "verifyTls", strconv.FormatBool(was.VerifyTLS), strconv.FormatBool(is.VerifyTLS))
	d.text(widenedIf(!is.File.ReadOnly), "source", "read-only file", strconv.FormatBool(was.File.ReadOnly), strconv.FormatBool(is.File.ReadOnly))
	d.text(Widened, "session", "role", was.Role, is.Role)
	d.settings("session setting", was.Settings, is.Settings)

	d.settings("header", old.Headers, now.Headers)
	d.address("auth", "tokenUrl", old.Auth.Client.TokenURL, now.Auth.Client.TokenURL, true)
	d.text(Widened, "auth", "audience", old.Auth.Client.Audience, now.Auth.Client.Audience)
	d.text(Widened, "auth", "scopes", strings.Join(old.Auth.Client.Scopes, " "), strings.Join(now.Auth.Client.Scopes, " "))
}

func argsOf(command *schema.Command) []string {
	var args []string
	for _, arg := range cmp.Or(command, new(schema.Command)).Args {
		args = append(args, arg.Reveal())
	}
	return args
}

// commandText shows only the program, since an argument may be a secret. So may a whole command line in the program's place.
func commandText(args []string) string {
	switch {
	case args == nil:
		return ""
	case strings.ContainsAny(args[0], " $"):
		return concealed(args[0])
	}
	return args[0] + " …"
}

func sshText(ssh *schema.SSH) string {
	if ssh == nil {
		return ""
	}
	text := fmt.Sprintf("%s@%s:%d with %s, known by %s", ssh.User, ssh.Host, ssh.Port, cmp.Or(ssh.WrittenKeyFile, "the agent"), ssh.WrittenKnownHosts)
	bare, _ := schema.WithoutFallbacks(text)
	return bare
}

func (d *differ) settings(part string, old, now []schema.Setting) {
	pairs(old, now, func(s schema.Setting) string { return s.Name }, func(name string, was, is schema.Setting) {
		same := was.Name == is.Name && was.Attribute == is.Attribute && was.Value.Reveal() == is.Value.Reveal()
		if !same {
			d.hidden(Widened, part, name, settingText(was), settingText(is))
		}
	})
}

func settingText(s schema.Setting) string {
	switch {
	case s.Name == "":
		return absent
	case s.Attribute != "":
		return ":" + s.Attribute
	}
	return concealed(s.Value.Reveal())
}
