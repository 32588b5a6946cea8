interactions:
- request:
    body: '{"model": "claude-sonnet-4-6", "system": [{"type": "text", "text": "You
      answer questions for a parcel service. Be brief, and quote the policy. {}Policies
      follow.", "cache_control": {"type": "ephemeral"}}], "messages": [{"role": "user",
      "content": [{"type": "text", "text": "Turn 0 of a chat that vcr recorded.",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers:
      x-api-key:
      - sk-ant-made-up-key
    method: POST
    uri: https://api.anthropic.com/v1/messages
  response:
    body:
      string: !!binary |
        H4sIAAAAAAACA4WOwQrCMAyGX2X07KQD52Fn30KklDa44ZaMJhVl7N1te1BUxFPpl+//k0UNXnWV
        mvhsdHN1ARu1qZTcZygYmO0ZMgo0FmSZBxaLkuFEHsZM3Wijh5oJEaTe1fs8dYQCSeyq4/KsFLiV
        aHnT/0AIW7WeEmKh2QSwqSVPAL2RGDDbsZzRVYsacI5ihC6AnIDOe6zrwbiUlIHQfBhNq19Scrz5
        W1EWwdzDBMGOpp1+dL6Upv9qXZNAUd5zWq/rA0a83mJ0AQAA
    headers:
      Content-Encoding:
      - gzip
      Date:
      - Tue, 10 Nov 2026 00:00:00 GMT
    status:
      code: 200
- request:
    body: '{"model": "claude-sonnet-4-6", "system": [{"type": "text", "text": "You
      answer questions for a parcel service. Be brief, and quote the policy. {}Policies
      follow.", "cache_control": {"type": "ephemeral"}}], "messages": [{"role": "user",
      "content": [{"type": "text", "text": "Turn 0 of a chat that vcr recorded."}]},
      {"role": "assistant", "content": [{"type": "text", "text": "Turn 1 of a chat
      that vcr recorded."}]}, {"role": "user", "content": [{"type": "text", "text":
      "Turn 2 of a chat that vcr recorded.", "cache_control": {"type": "ephemeral"}}]}]}'
    headers:
      x-api-key:
      - sk-ant-made-up-key
    method: POST
    uri: https://api.anthropic.com/v1/messages
  response:
    body:
      string: !!binary |
        H4sIAAAAAAACA22OywrCMBBFf6VkbSUt6qJr/0IkhGSwxXamZCailP67SRaKj1XIuWfuzKIGr7pK
        TXwxurm5gK3aVEoeMxQMzPYCGQUaC7LMA4tFyXAiD2OmbrTRQ82ECFLv6kNOHaFAErvqtLwqBe5l
        tLzpfySErVrPCbHQbALY1JITQG8kBsx2LGd01aIGnKMYoSsgJ6DzHut6MC5NykBovoymfTtJ8T/5
        Xv+WlFUw9zBBsKPZT/9b30bTfxt6TQJF+RzTel2fiUMFrnUBAAA=
    headers:
      Content-Encoding:
      - gzip
      Date:
      - Tue, 10 Nov 2026 00:00:30 GMT
    status:
      code: 200
- request:
    body: '{"model": "claude-sonnet-4-6", "system": [{"type": "text", "text": "You
      answer questions for a parcel service. Be brief, and quote the policy. {}Policies
      follow.", "cache_control": {"type": "ephemeral"}}], "messages": [{"role": "user",
      "content": [{"type": "text", "text": "Turn 0 of a chat that vcr recorded."}]},
      {"role": "assistant", "content": [{"type": "text", "text": "Turn 1 of a chat
      that vcr recorded."}]}, {"role": "user", "content": [{"type": "text", "text":
      "Turn 2 of a chat that vcr recorded."}]}, {"role": "assistant", "content": [{"type":
      "text", "text": "Turn 3 of a chat that vcr recorded."}]}, {"role": "user", "content":
      [{"type": "text", "text": "Turn 4 of a chat that vcr recorded.", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers:
      x-api-key:
      - sk-ant-made-up-key
    method: POST
    uri: https://api.anthropic.com/v1/messages
  response:
    body:
      string: !!binary |
        H4sIAAAAAAACA22OywrCMBBFf6VkbSX1tejavxAJIRlssZ0pmYkopf9ukoXiYxVy7pk7M6veq7ZS
        I1+Mbm4u4FatKiWPCQoGZnuBjAINBVnmnsWiZDiShyFTN9jooWZCBKl39SGnjlAgiW11ml+VAvcy
        Wt70PxLCWi3nhFhoMgFsaskJoDcSA2Y7ljPaalY9TlGM0BWQE9B5j3UdGJcmpSc0X0azeTtJ8T/5
        YfNbUlbB1MEIwQ5mP/5vfRtN923oJQkU5XNM62V5Aqgk0bd1AQAA
    headers:
      Content-Encoding:
      - gzip
      Date:
      - Tue, 10 Nov 2026 00:01:00 GMT
    status:
      code: 200
version: 1

