package llm

import "net/http"

// refusal is one thing that servers say when they turn a request down, and what it means.
type refusal struct {
	name string
	// A row fits an answer that has any of its statuses or phrases. One with neither fits every answer.
	statuses []int
	phrases  []string // in lower case
	// only, if set, must hold too.
	only  func(errorAnswer) bool
	fault Fault
	// remedies are tried at once and in order, each if it would change the request. So are guesses, but only when
	// no retry is left.
	remedies []remedy
	guesses  []remedy
}

// refusals is all that bamboo knows of providers' errors. The first row that fits decides the fault, so the order
// matters: a spent quota can come with the status of a rate limit, and a rate limit with the wording of an overflow.
func refusals() []refusal {
	return []refusal{
		{
			// This is first because the message may quote anything that the model wrote.
			name: "a call that the server cannot parse",
			phrases: []string{
				"tool_use_failed", "malformed_function_call", "error parsing tool call", "failed to parse tool call",
			},
			fault: FaultBadCall,
		},
		{
			// This comes before the rows with everyday words, since a tool may have any name.
			name: "a tool's schema",
			phrases: []string{
				"input_schema", "invalid schema for", "invalid_function_parameters", "function_declarations",
				"function.parameters",
			},
			only:     errorAnswer.mayBlameRequest,
			remedies: []remedy{omitTool},
		},
		{
			name:     "an image against the provider's policy",
			phrases:  []string{"image_content_policy"},
			fault:    FaultImages,
			remedies: []remedy{omitImages},
		},
		{
			name: "a safety block",
			phrases: []string{
				"policy_violation", "policyviolation", "bio_policy", "cyber_policy", "usage policy", "safety reasons",
				"content_filter", "content filtering", "content management policy", "content exists risk",
				"data_inspection_failed", "prohibited_content", "moderation", "guardrail", "safety policy",
				"content policy",
			},
			fault: FaultSafety,
		},
		{
			name: "no money, by a code",
			phrases: []string{
				"insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit", "billing_error",
				"exceeded_current_quota", "budget_exceeded", "insufficient_user_quota",
			},
			fault: FaultQuota,
		},
		{
			name:     "no money, in words",
			statuses: []int{http.StatusPaymentRequired},
			phrases: []string{
				"credit", "funds", "insufficient balance", "balance is", "account balance", "your balance", "arrear",
				"recharge", "top up", "spending", "spend limit", "usage limit", "key limit", "budget has", "余额", "额度",
				"quota is not enough", "insufficient quota",
			},
			only:  errorAnswer.mayBeAboutMoney,
			fault: FaultQuota,
		},
		{
			name:    "one request that is larger than a minute's allowance",
			phrases: []string{"tokens must be reduced", "reduce your message size"},
			fault:   FaultAllowance,
		},
		{
			name:     "a rate limit",
			statuses: []int{http.StatusTooManyRequests, http.StatusPaymentRequired},
			phrases: []string{
				"rate_limit", "rate limit", "slow_down", "resource_exhausted", "throttl", "too many requests",
			},
			fault: FaultRateLimit,
		},
		{
			// Rate limits often point to a billing page too, so these words count only after them.
			name: "no money, by the way that it is paid",
			phrases: []string{
				"billing", "payment", "quota exceeded", "exceeded your", "quota exhausted", "out of quota",
			},
			only:  errorAnswer.mayBeAboutMoney,
			fault: FaultQuota,
		},
		{
			name:     "a bad key",
			statuses: []int{http.StatusUnauthorized, http.StatusForbidden},
			phrases:  []string{"authentication_error", "permission_error", "api key not valid"},
			fault:    FaultAuth,
		},
		{
			name:     "too many bytes",
			statuses: []int{http.StatusRequestEntityTooLarge},
			phrases:  []string{"request_too_large", "payload size exceeds"},
			fault:    FaultOverflow,
			remedies: []remedy{shrinkImages, omitOlderImages, omitImages},
		},
		{
			name: "too many tokens",
			phrases: []string{
				"prompt is too long", "prompt too long", "input is too long", "exceeds max length",
				"context_length_exceeded", "exceed_context_size", "context length", "context window", "context size",
				"context limit", "model token limit", "exceed model maximum", "maximum prompt length",
				"range of input length", "input token count",
			},
			fault: FaultOverflow,
		},
		{
			name: "earlier reasoning",
			phrases: []string{
				"bound to a different conversation", "invalid `signature`", "blocks in the latest assistant message",
				"invalid_encrypted_content", "provided without its required", "thought signature is not valid",
			},
			fault: FaultReasoning,
		},
		{
			name: "a model that cannot see",
			phrases: []string{
				"image input", "support image", "support vision", "not a multimodal model",
				"unknown variant `image_url`", "image_url is only supported", "does not support multimodal",
			},
			fault:    FaultImages,
			remedies: []remedy{sendOnlyText},
		},
		{
			name:     "no such model",
			statuses: []int{http.StatusNotFound},
			phrases:  []string{"model_not_found"},
			fault:    FaultNotFound,
		},

		// From here on a row has no fault, and only offers remedies. A message may name several things.
		{
			name:     "an image",
			phrases:  []string{"image"},
			only:     errorAnswer.mayBlameRequest,
			remedies: []remedy{shrinkImages, omitOlderImages, omitImages},
		},
		{
			name:     "a user's turn straight after a result",
			phrases:  []string{"after role 'tool'", "after role tool", "must alternate", "after a tool", "after tool"},
			only:     errorAnswer.mayBlameRequest,
			remedies: []remedy{separateResults},
		},
		partOfRequest("the developer's role", []string{"developer", "message role"}, useSystemRole),
		partOfRequest("reasoning in the history", []string{"reasoning_content", "property 'reasoning'"}, omitThoughts),
		partOfRequest("the temperature", []string{"temperature"}, omit("temperature")),
		partOfRequest("the output cap",
			[]string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"},
			lowerCap, renameCap, omit("max_output_tokens")),
		partOfRequest("usage in a stream", []string{"stream_options", "include_usage"}, omit("stream_options")),
		partOfRequest("hints for the cache", []string{"cache_control", "prompt_cache", "prompt caching"}, omitCaching),
		partOfRequest("the ban on calls", []string{"tool_choice", "tool choice"}, omit("tool_choice")),
		partOfRequest("the answer's schema", []string{"response_format", "json_schema"}, omit("response_format")),
		partOfRequest("a summary of reasoning", []string{"summary", "summaries", "display"},
			omit("reasoning.summary"), omit("thinking.display")),
		partOfRequest("encrypted reasoning", []string{"encrypted", "'include'", "`include`"}, omit("include")),
		partOfRequest("the effort", []string{"effort", "output_config"},
			omit("reasoning_effort"), omit("output_config"), omit("reasoning.effort")),
		partOfRequest("the switch for thinking", []string{"thinking", "reasoning", "chat_template_kwargs"},
			omit("thinking"), omit("reasoning"), omit("reasoning_effort"), omit("enable_thinking"),
			omit("chat_template_kwargs"), omit("think")),
		{
			name:    "anything else, which an image may have caused",
			only:    errorAnswer.mayBlameRequest,
			guesses: []remedy{shrinkImages, omitOlderImages, omitImages},
		},
	}
}

// partOfRequest is the row for a bad request whose message names something that we can do without. Its phrases are
// common words, so a failure that may pass by itself does not count.
func partOfRequest(name string, phrases []string, remedies ...remedy) refusal {
	return refusal{name: name, phrases: phrases, only: errorAnswer.blamesRequest, remedies: remedies}
}
