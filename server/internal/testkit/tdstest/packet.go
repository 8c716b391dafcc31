package tdstest

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"unicode/utf16"
)

// Packet types, from MS-TDS 2.2.3.1.1.
const (
	packetBatch     = 1
	packetRPC       = 3
	packetReply     = 4
	packetAttention = 6
	packetPrelogin  = 18

	headerSize      = 8
	statusLast      = 0x01
	statusResetConn = 0x08
)

var le = binary.LittleEndian

type message struct {
	kind  byte
	reset bool
	body  []byte
}

func readMessage(r io.Reader) (m message, _ error) {
	for {
		var header [headerSize]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return m, err
		}
		body := make([]byte, max(int(binary.BigEndian.Uint16(header[2:])), headerSize)-headerSize)
		if _, err := io.ReadFull(r, body); err != nil {
			return m, err
		}
		m.kind = header[0]
		m.reset = m.reset || header[1]&statusResetConn != 0
		m.body = append(m.body, body...)
		if header[1]&statusLast != 0 {
			return m, nil
		}
	}
}

func writePacket(w io.Writer, kind, status byte, body []byte) error {
	packet := append(make([]byte, 0, headerSize+len(body)), kind, status, 0, 0, 0, 0, 1, 0)
	binary.BigEndian.PutUint16(packet[2:], uint16(headerSize+len(body)))
	_, err := w.Write(append(packet, body...))
	return err
}

// transport is the socket under TLS. During the handshake it wraps the records in pre-login packets.
type transport struct {
	net.Conn
	in        *bufio.Reader
	handshake bool
	unread    []byte
}

func (t *transport) Read(p []byte) (int, error) {
	if t.handshake && len(t.unread) == 0 {
		m, err := readMessage(t.in)
		if err != nil {
			return 0, err
		}
		t.unread = m.body
	}
	if len(t.unread) == 0 {
		return t.in.Read(p)
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *transport) Write(p []byte) (int, error) {
	if t.handshake {
		return len(p), writePacket(t.Conn, packetPrelogin, statusLast, p)
	}
	return t.Conn.Write(p)
}

func appendUCS2(dst []byte, s string) []byte {
	for _, unit := range utf16.Encode([]rune(s)) {
		dst = le.AppendUint16(dst, unit)
	}
	return dst
}

func fromUCS2(b []byte) string {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = le.Uint16(b[2*i:])
	}
	return string(utf16.Decode(units))
}

// appendShortText and appendText write text after its length in one and in two bytes.
func appendShortText(dst []byte, s string) []byte {
	text := appendUCS2(nil, s)
	return append(append(dst, byte(len(text)/2)), text...)
}

func appendText(dst []byte, s string) []byte {
	text := appendUCS2(nil, s)
	return append(le.AppendUint16(dst, uint16(len(text)/2)), text...)
}

// sized is a token whose body follows its length.
func sized(token byte, body []byte) []byte {
	return append(le.AppendUint16([]byte{token}, uint16(len(body))), body...)
}
