package github

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v60/github"
)

// review is the diff and the review comments of pull request 7.
type review struct {
	// diffs has the hunks of each changed file.
	diffs    map[string]string
	comments []*gh.PullRequestComment
	lastID   int64
	writes   int
}

func (r *review) add(author string, comment *gh.PullRequestComment) *gh.PullRequestComment {
	r.lastID++
	comment.ID, comment.NodeID, comment.User = new(r.lastID), new(fmt.Sprint("review", r.lastID)), &gh.User{Login: &author}
	r.comments = append(r.comments, comment)
	return comment
}

func (j *job) serveReview(mux *http.ServeMux, repo string) {
	mux.HandleFunc("GET"+repo+"pulls/7/files", func(w http.ResponseWriter, _ *http.Request) {
		var files []gh.CommitFile
		for name, diff := range j.review.diffs {
			files = append(files, gh.CommitFile{Filename: &name, Patch: &diff})
		}
		_ = json.NewEncoder(w).Encode(files)
	})
	mux.HandleFunc("GET"+repo+"pulls/7/comments", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(j.review.comments)
	})
	mux.HandleFunc("POST"+repo+"pulls/7/comments", func(w http.ResponseWriter, r *http.Request) {
		var comment gh.PullRequestComment
		err := json.NewDecoder(r.Body).Decode(&comment)
		if err != nil || comment.GetCommitID() != j.head || j.review.diffs[comment.GetPath()] == "" || comment.GetStartLine() >= comment.GetLine() {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		j.review.writes++
		j.review.add(j.viewer, &comment)
	})
	change := func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(j.review.comments, func(c *gh.PullRequestComment) bool { return strconv.FormatInt(c.GetID(), 10) == r.PathValue("id") })
		j.review.writes++
		switch {
		case i < 0:
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodDelete:
			j.review.comments = slices.Delete(j.review.comments, i, i+1)
		default:
			_ = json.NewDecoder(r.Body).Decode(j.review.comments[i])
		}
	}
	mux.HandleFunc("PATCH"+repo+"pulls/comments/{id}", change)
	mux.HandleFunc("DELETE"+repo+"pulls/comments/{id}", change)
}

// suggestions demands this many review comments after this many writes.
func (j *job) suggestions(count, writes int) []*gh.PullRequestComment {
	j.t.Helper()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.review.comments) != count || j.review.writes != writes {
		j.t.Fatalf("%d review comments after %d writes, want %d after %d; log: %s", len(j.review.comments), j.review.writes, count, writes, &j.log)
	}
	return j.review.comments
}
