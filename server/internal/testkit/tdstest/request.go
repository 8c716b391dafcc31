package tdstest

import "time"

// Tokens and the flags of DONE, from MS-TDS 2.2.7.
const (
	tokenColumns    = 0x81
	tokenError      = 0xaa
	tokenInfo       = 0xab
	tokenRow        = 0xd1
	tokenEnvChange  = 0xe3
	tokenDone       = 0xfd
	tokenDoneProc   = 0xfe
	tokenDoneInProc = 0xff

	doneMore      = 0x01
	doneError     = 0x02
	doneCount     = 0x10
	doneAttention = 0x20
)

// Request is a statement to answer, and the means to do so.
type Request struct {
	Statement
	Batch  string         // the whole request
	Params map[string]any // of sp_executesql

	session   *session
	doneToken byte
	columns   []Column
	rows      int
	// held is the latest DONE. It is kept back because its flags must say whether more follows.
	held           []byte
	wrote, aborted bool
	caught         *Error // if not nil, a TRY is open, and takes the error
	recorded       []byte // if not nil, gets a copy of what is written
}

// Error is a server error or message.
type Error struct {
	Number, Line       int
	Message, Procedure string
	AbortsBatch        bool
}

func (e Error) token(kind byte) []byte {
	class := byte(0)
	if kind == tokenError {
		class = 16
	}
	body := appendText(append(le.AppendUint32(nil, uint32(e.Number)), 1, class), e.Message)
	body = appendShortText(appendShortText(body, "tdstest"), e.Procedure)
	return sized(kind, le.AppendUint32(body, uint32(max(e.Line, 1))))
}

func done(token byte, status uint16, count int) []byte {
	return le.AppendUint64(le.AppendUint16(le.AppendUint16([]byte{token}, status), 0), uint64(count))
}

// Raw writes bytes as they are: rows encoded beforehand, or garbage.
func (r *Request) Raw(tokens []byte) {
	if r.held != nil {
		r.held[1] |= doneMore
		r.session.write(r.held)
	}
	r.held = nil
	r.wrote = true
	if r.recorded != nil {
		r.recorded = append(r.recorded, tokens...)
	}
	r.session.write(tokens)
}

func (r *Request) hold(status uint16, count int) {
	r.Raw(nil)
	r.held = done(r.doneToken, status, count)
}

// Columns starts a result set.
func (r *Request) Columns(columns ...Column) {
	token := le.AppendUint16([]byte{tokenColumns}, uint16(len(columns)))
	for _, c := range columns {
		token = appendShortText(append(append(token, 0, 0, 0, 0, 1, 0), c.info...), c.name)
	}
	r.columns = columns
	r.rows = 0
	r.Raw(token)
}

// Row adds a row to the result set.
func (r *Request) Row(values ...any) {
	r.rows++
	r.Raw(EncodeRow(r.columns, values...))
}

// Done ends the result set.
func (r *Request) Done() { r.Affected(r.rows) }

// Table writes a whole result set.
func (r *Request) Table(columns []Column, rows ...[]any) {
	r.Columns(columns...)
	for _, row := range rows {
		r.Row(row...)
	}
	r.Done()
}

// Affected ends a statement with a count.
func (r *Request) Affected(count int) {
	r.session.lastCount = count
	r.hold(doneCount, count)
}

// Print sends a message.
func (r *Request) Print(text string) { r.Raw(Error{Message: text}.token(tokenInfo)) }

// Fail ends the statement with errors.
func (r *Request) Fail(errors ...Error) {
	if r.caught != nil {
		*r.caught = errors[len(errors)-1]
		r.wrote = true
		return
	}
	for _, e := range errors {
		r.Raw(e.token(tokenError))
		r.aborted = r.aborted || e.AbortsBatch
	}
	r.hold(doneError, 0)
}

// Flush sends what has been written so far.
func (r *Request) Flush() {
	r.Raw(nil) // releases a held DONE
	if len(r.session.unsent) > 0 {
		r.session.send(0)
	}
}

// Cut sends what has been written, and then drops the link.
func (r *Request) Cut() {
	r.Flush()
	r.session.cut()
	r.aborted = true
}

// Cancelled reports whether the client has sent an attention or hung up.
func (r *Request) Cancelled() bool {
	select {
	case <-r.session.gone:
		return true
	default:
		return len(r.session.attention) > 0
	}
}

// AwaitCancel is silent until the client sends an attention or hangs up.
func (r *Request) AwaitCancel() {
	r.Flush()
	for !r.Cancelled() {
		time.Sleep(time.Millisecond)
	}
}

// Hang is silent, and deaf to attentions, until the client hangs up.
func (r *Request) Hang() {
	r.Flush()
	<-r.session.gone
}

func (r *Request) finish(isProcedure bool) {
	select {
	case <-r.session.attention:
		r.Raw(done(tokenDone, doneAttention, 0))
	default:
		if isProcedure {
			r.Raw(done(tokenDoneProc, 0, 0))
		} else if r.held == nil {
			r.Raw(done(tokenDone, 0, 0))
		} else {
			r.session.write(r.held)
		}
	}
	r.session.endMessage()
}
