package tdstest

import (
	"crypto/hmac"
	"crypto/md5"
	"slices"
	"strings"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is defined on it
)

const ntlmNonce = "8 bytes!"

// ntlmChallenge is a CHALLENGE_MESSAGE of MS-NLMP that asks for NTLMv2.
func ntlmChallenge() []byte {
	const headerSize, flags = 56, 0x00880205 // Unicode, NTLM, extended security, target information
	target := append(appendUCS2([]byte{2, 0, 8, 0}, "TEST"), 0, 0, 0, 0)
	m := le.AppendUint32([]byte("NTLMSSP\x00"), 2)
	appendField := func(length int) { // its length twice, and its offset
		m = le.AppendUint16(m, uint16(length))
		m = le.AppendUint16(m, uint16(length))
		m = le.AppendUint32(m, headerSize)
	}
	appendField(0) // no target name
	m = le.AppendUint32(m, flags)
	m = append(m, ntlmNonce...)
	m = append(m, make([]byte, 8)...) // reserved
	appendField(len(target))
	version := make([]byte, 8)
	return slices.Concat(m, version, target)
}

// NTLMAccount returns DOMAIN\user if the login holds an NTLMv2 proof of the password, else "".
func (l *Login) NTLMAccount(password string) string {
	if !strings.HasPrefix(string(l.SSPI), "NTLMSSP") {
		return ""
	}
	field := func(at int) []byte { return l.SSPI[le.Uint32(l.SSPI[at+4:]):][:le.Uint16(l.SSPI[at:])] }
	mac := func(key, data []byte) []byte {
		h := hmac.New(md5.New, key)
		h.Write(data)
		return h.Sum(nil)
	}
	response, domain, user := field(20), fromUCS2(field(28)), fromUCS2(field(36))
	hash := md4.New()
	hash.Write(appendUCS2(nil, password))
	key := mac(hash.Sum(nil), appendUCS2(nil, strings.ToUpper(user)+domain))
	if !hmac.Equal(response[:16], mac(key, append([]byte(ntlmNonce), response[16:]...))) {
		return ""
	}
	return domain + `\` + user
}
