package tdstest

import (
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Login is what a client presented.
type Login struct {
	User, Password, Database, AppName, Workstation string
	ReadOnlyIntent                                 bool
	// TLSVersion is zero for a login in the clear. Encrypted: TLS went on after the login.
	TLSVersion uint16
	Encrypted  bool
	Token      string // from Entra ID
	SSPI       []byte // the client's last NTLM or Kerberos message
	packetSize int
	federated  bool
	needsToken bool
}

// Encryption in pre-login.
const (
	encryptOff = iota
	encryptOn
	encryptNotSupported
)

var errSilent = errors.New("silent on purpose")

func (c *session) silentAt(stage Stage) error {
	if c.server.SilentAt != stage {
		return nil
	}
	_, _ = io.Copy(io.Discard, c.transport.in)
	return errSilent
}

func (c *session) handshake() error {
	if err := c.silentAt(AtPrelogin); err != nil {
		return err
	}
	var secure *tls.Conn
	config := c.server.TLS.Clone()
	config.DynamicRecordSizingDisabled = true
	if c.server.Strict {
		config.NextProtos = []string{"tds/8.0"}
		secure = tls.Server(c.transport, config)
		c.stream = secure
	}
	encryption, err := c.prelogin()
	if err != nil {
		return err
	}
	if secure == nil && encryption != encryptNotSupported {
		if err := c.silentAt(AtTLS); err != nil {
			return err
		}
		config.MaxVersion = cmp.Or(config.MaxVersion, tls.VersionTLS12) // 1.3 needs TDS 8
		secure, c.transport.handshake = tls.Server(c.transport, config), true
		if err := secure.Handshake(); err != nil {
			return err
		}
		c.stream, c.transport.handshake = secure, false
	}
	m, err := readMessage(c.stream)
	if err != nil {
		return err
	}
	login := parseLogin(m.body)
	if secure != nil {
		login.TLSVersion = secure.ConnectionState().Version
		if login.Encrypted = c.server.Strict || encryption == encryptOn; !login.Encrypted {
			c.stream = c.transport
		}
	}
	if err := errors.Join(c.silentAt(AtLogin), c.authenticate(&login)); err != nil {
		return err
	}
	return c.admit(&login)
}

func (c *session) prelogin() (encryption byte, _ error) {
	m, err := readMessage(c.stream)
	if err != nil {
		return 0, err
	}
	if m.kind != packetPrelogin {
		return 0, errors.New("not a pre-login packet")
	}
	for option := m.body; option[0] != 0xff; option = option[5:] {
		if option[0] == 1 {
			encryption = m.body[binary.BigEndian.Uint16(option[1:])]
		}
	}
	if c.server.NoTLS || c.server.Strict {
		encryption = encryptNotSupported
	}
	// Version, encryption and federated authentication, then their values.
	reply := []byte{0, 0, 16, 0, 6, 1, 0, 22, 0, 1, 6, 0, 23, 0, 1, 0xff, 16, 0, 0, 0, 0, 0, encryption, 0}
	return encryption, writePacket(c.stream, packetReply, statusLast, reply)
}

// parseLogin reads LOGIN7, MS-TDS 2.2.6.4.
func parseLogin(b []byte) Login {
	field := func(at, unit int) []byte {
		return b[le.Uint16(b[at:]):][:int(le.Uint16(b[at+2:]))*unit]
	}
	password := slices.Clone(field(44, 2))
	for i, c := range password {
		c ^= 0xa5
		password[i] = c<<4 | c>>4
	}
	login := Login{
		Workstation: fromUCS2(field(36, 2)), User: fromUCS2(field(40, 2)), Password: fromUCS2(password),
		AppName: fromUCS2(field(48, 2)), Database: fromUCS2(field(68, 2)), SSPI: field(78, 1),
		ReadOnlyIntent: b[26]&0x20 != 0, packetSize: int(le.Uint32(b[8:])),
	}
	if b[27]&0x10 == 0 {
		return login
	}
	for features := b[le.Uint32(field(56, 1)):]; features[0] != 0xff; features = features[5+le.Uint32(features[1:]):] {
		if data := features[5:]; features[0] == 2 { // FEDAUTH
			if login.federated, login.needsToken = true, data[0]>>1 == 2; !login.needsToken {
				login.Token = fromUCS2(data[5:][:le.Uint32(data[1:])])
			}
		}
	}
	return login
}

// authenticate runs the second leg of NTLM or of an Entra ID login.
func (c *session) authenticate(login *Login) error {
	isNTLM := strings.HasPrefix(string(login.SSPI), "NTLMSSP")
	switch {
	case isNTLM:
		c.write(sized(0xed, ntlmChallenge()))
	case login.needsToken:
		authority, resource := appendUCS2(nil, c.server.Authority), appendUCS2(nil, c.server.Resource)
		const dataStart = 4 + 2*9
		info := le.AppendUint32(nil, 2)
		info = le.AppendUint32(le.AppendUint32(append(info, 1), uint32(len(authority))), dataStart)
		info = le.AppendUint32(le.AppendUint32(append(info, 2), uint32(len(resource))), uint32(dataStart+len(authority)))
		info = slices.Concat(info, authority, resource)
		c.write(append(le.AppendUint32([]byte{0xee}, uint32(len(info))), info...))
	default:
		return nil
	}
	c.endMessage()
	m, err := readMessage(c.stream)
	if err == nil && isNTLM {
		login.SSPI = m.body
	} else if err == nil {
		login.Token = fromUCS2(m.body[8:][:le.Uint32(m.body[4:])])
	}
	return err
}

func (c *session) admit(login *Login) error {
	c.server.record(func(h *History) { h.Logins = append(h.Logins, *login) })
	var refusal []Error
	if c.server.Login != nil {
		refusal = c.server.Login(login)
	}
	c.home = cmp.Or(login.Database, append(slices.Clip(c.server.Databases), "master")[0])
	if refusal == nil && !c.server.hasDatabase(c.home) {
		refusal = []Error{
			{Number: 4060, Message: fmt.Sprintf("Cannot open database %q requested by the login. The login failed.", c.home)},
			LoginFailed(login.User),
		}
	}
	if refusal != nil {
		for _, e := range refusal {
			c.write(e.token(tokenError))
		}
		c.write(done(tokenDone, doneError, 0))
		c.endMessage()
		return errors.New("login refused")
	}
	c.resetState()
	size := min(cmp.Or(login.packetSize, 4096), 16383)
	c.write(envChange(1, c.home))
	c.write(sized(tokenEnvChange, slices.Concat([]byte{7, 5}, collation, []byte{0})))
	c.write(sized(0xad, append(appendShortText([]byte{1, 0x74, 0, 0, 4}, "Microsoft SQL Server"), 16, 0, 0, 0)))
	c.write(envChange(4, strconv.Itoa(size)))
	if login.federated {
		c.write([]byte{0xae, 2, 0, 0, 0, 0, 0xff})
	}
	c.write(done(tokenDone, 0, 0))
	c.endMessage()
	c.packetSize = size
	return nil
}

func (s *Server) hasDatabase(name string) bool {
	return len(s.Databases) == 0 || slices.Contains(s.Databases, name)
}

// LoginFailed is the error for a wrong password.
func LoginFailed(user string) Error {
	return Error{Number: 18456, Message: "Login failed for user '" + user + "'."}
}

func envChange(kind byte, value string) []byte {
	return sized(tokenEnvChange, appendShortText(appendShortText([]byte{kind}, value), ""))
}
