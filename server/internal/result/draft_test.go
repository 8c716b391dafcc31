package result

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustFit(t *testing.T, draft Draft, sizes Sizes) Fitted {
	t.Helper()
	fitted, err := draft.Fit(sizes)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

type twoLists struct {
	Notice
	About []string
	Items []string
}

func randomTexts(random *rand.Rand, most int) (texts []string) {
	for range random.IntN(most) {
		texts = append(texts, randomText(random, 100))
	}
	return texts
}

func TestPagesFitAnyLimitAndJoinUpAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		limit := 4000 + random.IntN(20_000)
		about := randomTexts(random, 100)
		items := randomTexts(random, 500)
		var joined []string
		for more := true; more; {
			body := new(twoLists)
			parts := []Part{Lines(&body.About, about).Within(0.5), Page(&body.Items, items, "items", len(joined))}
			fitted := mustFit(t, Draft{Body: body, Parts: parts}, Sizes{Page: limit})
			if size := len(JSON(fitted.Text)); size > limit-envelopeBytes {
				t.Fatalf("%d bytes for a limit of %d", size, limit)
			}
			var page twoLists
			if err := json.Unmarshal([]byte(fitted.Text), &page); err != nil {
				t.Fatal(err)
			}
			joined = append(joined, page.Items...)
			more = fitted.Truncated
		}
		if !slices.Equal(joined, items) {
			t.Fatalf("the pages hold %d items of %d", len(joined), len(items))
		}
	}
}

func TestADraftThatIsTooLongGivesWay(t *testing.T) {
	tooLong := errors.New("too long")
	sizes := Sizes{Page: 2000, Bulk: 9000}
	draft := Draft{
		Body:      &twoLists{About: []string{strings.Repeat("a", 5000)}},
		IfTooLong: func() (Draft, error) { return Draft{}, tooLong },
	}
	if _, err := draft.Fit(sizes); !errors.Is(err, tooLong) {
		t.Errorf("over a page: %v", err)
	}
	draft.Bulk = true
	mustFit(t, draft, sizes)
}
