package tsql

import (
	"encoding/gob"
	"os"
	"os/exec"
	"testing"
	"time"
)

// teesql loops for ever on some syntax errors. A goroutine cannot be stopped, and a few looping
// ones starve the fuzzer, so findWrite runs in a child process that exits when it is stuck.

const judgeVariable = "TSQL_TEST_JUDGE"

func TestMain(m *testing.M) {
	if os.Getenv(judgeVariable) == "" {
		os.Exit(m.Run())
	}
	questions, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for sql := ""; questions.Decode(&sql) == nil; {
		write, answered := findWriteUnlessStuck(sql)
		if !answered || answers.Encode(write) != nil {
			return
		}
	}
}

// findWriteUnlessStuck gives up after a second of CPU time, so a busy machine is never taken for a loop.
func findWriteUnlessStuck(sql string) (write string, answered bool) {
	limit := cpuTime() + time.Second
	answer := make(chan string, 1)
	go func() { answer <- findWrite(sql) }()
	for cpuTime() < limit {
		select {
		case write := <-answer:
			return write, true
		case <-time.After(50 * time.Millisecond):
		}
	}
	return "", false
}

// judge asks the child process, which it starts when there is none. The child ends with its input.
type judge struct {
	child     *exec.Cmd
	questions *gob.Encoder
	answers   *gob.Decoder
}

func (j *judge) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	j.child = exec.Command(self)
	j.child.Env = append(os.Environ(), judgeVariable+"=1")
	in, err := j.child.StdinPipe()
	if err != nil {
		return err
	}
	out, err := j.child.StdoutPipe()
	if err != nil {
		return err
	}
	j.questions = gob.NewEncoder(in)
	j.answers = gob.NewDecoder(out)
	return j.child.Start()
}

// findWrite is "" also if teesql loops on the SQL.
func (j *judge) findWrite(t *testing.T, sql string) (write string) {
	if j.child == nil {
		if err := j.start(); err != nil {
			t.Fatal(err)
		}
	}
	if j.questions.Encode(sql) == nil && j.answers.Decode(&write) == nil {
		return write
	}
	err := j.child.Wait()
	j.child = nil
	if err != nil {
		t.Fatalf("the judge failed on %q: %v", sql, err)
	}
	return ""
}

func TestJudgeOutlivesALoop(t *testing.T) {
	var j judge
	j.findWrite(t, "DECLARE c CURSOR banana FOR SELECT 1")
	if write := j.findWrite(t, "DELETE t"); write != "a write to t" {
		t.Errorf("got %q", write)
	}
}
