"""Fixed texts, against which the embedding model in use measures labels and texts.

A label need not be on these lists, only nearer in meaning to one of them than to the other.
"""

# What one says of a text on any subject: its tone, its weight, a grade or a verdict.
JUDGEMENTS = (
    *("positive", "negative", "neutral", "mixed", "good", "bad", "five stars", "1", "2", "3"),
    *("happy", "angry", "sad", "afraid", "calm", "satisfied", "disappointed"),
    *("praise", "complaint", "like", "dislike", "recommended", "agree", "against"),
    *("polite", "rude", "formal", "sarcastic", "toxic", "safe", "spam"),
    *("urgent", "not urgent", "critical", "important", "minor", "normal", "routine"),
    *("high priority", "low priority", "high", "medium", "low", "now", "later", "can wait"),
    *("easy", "hard", "yes", "no", "true", "false", "opinion"),
)

# What a text can be about.
SUBJECTS = (
    *("payment", "card", "bank account", "money transfer", "refund", "price", "order"),
    *("delivery", "product", "sales", "customer service", "contract", "document", "law", "job"),
    *("company", "software", "hardware", "bug", "network", "password", "identity", "phone"),
    *("message", "calendar", "clock", "travel", "car", "house", "repair", "food", "clothes"),
    *("health", "family", "school", "science", "politics", "news", "sport", "music", "film"),
    *("art", "weather", "animal", "nature", "country"),
)

# About nothing that anybody sorts by. They show how near a label a text comes by chance.
UNRELATED = (
    "The keys are in the drawer on the left.",
    "She counted the steps and then turned round.",
    "It was painted green some years ago.",
    "He said that his cousin might come too.",
    "There is a gap between the two stones.",
    "Fold the sheet in half, and then in half again.",
    "Nobody remembers who named the hill.",
    "They sat on a bench for a while.",
    "The third one from the top is a little wider.",
    "A rope hung from the beam.",
    "I put the jar back where I found it.",
    "We waited until the others had gone.",
)

REFERENCE_TEXTS = (*JUDGEMENTS, *SUBJECTS, *UNRELATED)
