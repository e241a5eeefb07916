package tools

// GiveUp is the name of the tool by which an agent says that its task has failed.
const GiveUp = "give_up"

// BuiltIn names every tool that some profile could have. Rules, filters and hooks may name any of them,
// so that one set of rules suits all profiles.
func BuiltIn() []string {
	return []string{
		"file_read", "file_write", "file_edit", "file_search", ApplyPatch,
		"shell", "http_request", "code_exec", "skill",
		"database_execute", "knowledge_search", "knowledge_load", "knowledge_think", "cron",
		"agent", "handoff", "message", GiveUp,
		"mcp_search", "mcp_call",
	}
}
