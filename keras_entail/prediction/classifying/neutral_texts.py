"""Texts of many kinds and subjects, on which a model's bias for a label is measured.

They are made up, and were written by a language model.
"""

NEUTRAL_TEXTS = (
    "The committee met on Tuesday and agreed to put off its decision until the spring.",
    "I ordered the blue one last week, and it arrived a day early. It does what it says.",
    "Heavy rain closed several roads overnight, and forecasters expect more by the weekend.",
    "Could you tell me how to change the address on my account? I moved last month.",
    "The visitors scored twice in the second half, and now lie third with four games to play.",
    "Heat the oil in a wide pan, add the onions, and stir until they are soft and golden.",
    "The firm said that sales rose by 4 percent in the quarter, though its costs rose faster.",
    "She stood at the window for a long time, and then went downstairs without a word.",
    "Researchers have found that the protein changes its shape when the cell is short of oxygen.",
    "This is the third time that I have had to call about this, and nobody has got back to me.",
    "The two governments will resume talks next month, after a year of clashes along the border.",
    "The film is too long, but the last twenty minutes and the music are wonderful.",
    "Version 3.2 starts faster, and fixes a crash when a large file is opened on a phone.",
    "The old town is an hour from the airport by train, and most of it can be seen on foot.",
    "Take one tablet twice a day with food, and see a doctor if the pain lasts over a week.",
    "The tenant shall give thirty days' notice in writing before the end of the term.",
    "Thanks so much for yesterday! The children had a lovely time, and we must do it again.",
    "The castle was built in the twelfth century, and changed hands four times during the war.",
    "Police are asking for witnesses after a shop was broken into early on Sunday morning.",
    "Students who miss the exam may sit it in August, if they apply before the end of term.",
    "What is the best way to get a coffee stain out of a wool carpet?",
    "We waited forty minutes for a table, and the soup was cold when it came.",
    "The senator told supporters that she would vote against the bill unless the tax was dropped.",
    "Two people are walking a dog along the river, and a boy is riding ahead on a bicycle.",
)
