package shared

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

var errNoSlot = errors.New("too many calls at once; try again shortly")

// quota divides --max-calls, so that no token can keep another out.
type quota struct {
	share  int64 // kept for each token
	common int64 // for whoever comes first
}

func (s *server) quota() quota {
	tokens := int64(1)
	if !s.NoAuth {
		tokens = int64(len(s.fleet.Current().Tokens))
		if s.own != nil {
			tokens++
		}
	}
	return quotaOf(s.MaxCalls, max(tokens, 1))
}

func quotaOf(limit, tokens int64) quota {
	share := max(1, limit/2/tokens)
	return quota{share: share, common: max(0, limit-share*tokens)}
}

// slots counts what the tokens are using of a quota.
type slots struct {
	mu            sync.Mutex
	shares        map[*caller]int64
	common, total int64
}

func (s *slots) take(c *caller, q quota) (release func(), _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasRoomLocked(c, q) {
		return nil, errNoSlot
	}
	fromShare := s.shares[c] < q.share
	s.count(c, fromShare, 1)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.count(c, fromShare, -1)
	}, nil
}

func (s *slots) count(c *caller, fromShare bool, change int64) {
	s.total += change
	if !fromShare {
		s.common += change
		return
	}
	if s.shares == nil {
		s.shares = map[*caller]int64{}
	}
	s.shares[c] += change
	if s.shares[c] == 0 {
		delete(s.shares, c)
	}
}

func (s *slots) hasRoom(c *caller, q quota) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasRoomLocked(c, q)
}

func (s *slots) hasRoomLocked(c *caller, q quota) bool {
	return s.shares[c] < q.share || s.common < q.common
}

func (s *slots) inUse() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// limit gives a POST a slot for as long as it is read and answered.
func (s *server) limit(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request, c *caller) {
		if r.Method != http.MethodPost {
			next(w, r, c)
			return
		}
		if r.ContentLength > maxBodyBytes {
			s.reject(w, http.StatusRequestEntityTooLarge, "the request is over the limit of 16 MB")
			return
		}
		release, err := s.takePost(c)
		if err == nil {
			defer release()
		} else if !endsACall(r) {
			s.reject(w, http.StatusTooManyRequests, err.Error())
			return
		}
		next(w, r, c)
	}
}

func (s *server) takePost(c *caller) (release func(), _ error) {
	q := s.quota()
	if !s.calls.hasRoom(c, q) {
		return nil, errNoSlot
	}
	return s.posts.take(c, q)
}

// endsACall reports whether a POST is an answer to a question, or a cancellation. Those need no
// slot, since they are what frees one.
func endsACall(r *http.Request) bool {
	const mostBytes = 8 << 10
	if r.ContentLength > mostBytes {
		return false
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, mostBytes+1))
	if err != nil || len(body) > mostBytes {
		return false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	message, err := jsonrpc.DecodeMessage(body)
	if err != nil {
		return false
	}
	request, isRequest := message.(*jsonrpc.Request)
	return !isRequest || !request.IsCall() && request.Method == "notifications/cancelled"
}
