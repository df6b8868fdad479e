package result

// Fix is a change to the user's files with which a finding's experiment ran again: the finding was gone, and no new one came.
type Fix struct {
	// Summary says what it changes, in a sentence for each cause.
	Summary string `json:"summary"`
	// Edits are all needed. They are left out if their lines hold a Secret's value.
	Edits []TextEdit `json:"edits,omitempty"`
}

// TextEdit replaces one or more whole lines.
type TextEdit struct {
	// File is relative to the working directory, with forward slashes.
	File string `json:"file"`
	// Line and EndLine are the first and the last of them, counting from 1.
	Line    int `json:"line"`
	EndLine int `json:"endLine"`
	// OldText and NewText include their line ends.
	OldText string `json:"oldText"`
	NewText string `json:"newText"`
}
