# What users say to the mail assistant, as hassil data. It is model-written, with the train parts of
# MASSIVE and CLINC150 as evidence. The first sentence that matches wins. See docs/languages.md.
language: en

states:
  - &free {state: [browsing, reading, confirming, choosing, spelling, reviewing]}
  - &asked {state: [confirming, reviewing]}
  - &choosing {state: [choosing]}
  - &spelling {state: [spelling]}
  - &dictating {state: [dictating]}
  - &reviewing {state: [reviewing]}
  - &listening {state: [browsing, reading, choosing, spelling]}

skip_words: [please, kindly, can you, could you, would you, will you, can i, could i, may i,
  i want to, i want you to, i wanna, i'd like to, i would like to, i'd like you to, i need to,
  i need you to, i have to, let's, just, now, actually, hey, olly, okay, ok, well, so, oh, um, uh, er,
  erm, hmm, for me, then, maybe, also]

# These are never part of a name. Nor are the words of the closed lists.
stop_words: >-
  a an any some my your our his her their i i'm i'll i've me you we us he she him they them it it's
  its is are was were be been has have had do does did don't not no yes yeah and or but if of from by
  to for with at in into on about regarding concerning saying say says asking ask telling tell
  stating letting let know that that's this these those there there's here what what's who who's
  when where how which why one ones email emails e-mail e-mails mail mails message messages note
  reply answer send sent write wrote read delete forward again back up out off yet lately recently
  instead next previous anyone anybody someone somebody anything something nothing address subject
  since got get as so yours now thanks thank wait sorry mean text

lists:
  name: {wildcard: true, most: 3}
  owner: {wildcard: true, most: 2, ending: "'s", form: genitive}
  topic: {wildcard: true}
  text: {wildcard: true}
  letters: {wildcard: true}
  address: {wildcard: true, pattern: '\S+@\S+|((?<= )\S+ )?(\w |\S+ (dot|underscore|dash) ){0,40}\S+ at (\S+ ){1,16}dot (\w ){0,5}\S+( dot \S+)*'}
  date:
    values:
      - {in: "(today|this morning|this afternoon|this evening|tonight)", out: today}
      - {in: "(yesterday [morning|afternoon|evening]|last night)", out: yesterday}
      - {in: "([the] day before yesterday|(two|2) days ago)", out: 2 days ago}
      - {in: "(three|3) days ago", out: 3 days ago}
      - {in: "(four|4) days ago", out: 4 days ago}
      - {in: "(five|5) days ago", out: 5 days ago}
      - {in: "(six|6) days ago", out: 6 days ago}
      - {in: "[the] (last|past) (two|2|couple of) days", out: last 2 days}
      - {in: "[the] (last|past) (three|3|few) days", out: last 3 days}
      - {in: "([the] past week|[the] (last|past) (seven|7) days)", out: last 7 days}
      - {in: "[last] monday", out: monday}
      - {in: "[last] tuesday", out: tuesday}
      - {in: "[last] wednesday", out: wednesday}
      - {in: "[last] thursday", out: thursday}
      - {in: "[last] friday", out: friday}
      - {in: "[last] saturday", out: saturday}
      - {in: "[last] sunday", out: sunday}
      - {in: this week, out: this week}
      - {in: "(last week|a week ago)", out: last week}
      - {in: this month, out: this month}
      - {in: last month, out: last month}
  position:
    values:
      - {in: "(first|1st|top)", out: "1"}
      - {in: "(second|2nd)", out: "2"}
      - {in: "(third|3rd)", out: "3"}
      - {in: "(fourth|forth|4th)", out: "4"}
      - {in: "(fifth|5th)", out: "5"}
      - {in: "(sixth|6th)", out: "6"}
      - {in: "(seventh|7th)", out: "7"}
      - {in: "(eighth|8th)", out: "8"}
      - {in: "(ninth|9th)", out: "9"}
      - {in: "(tenth|10th)", out: "10"}
      - {in: "(eleventh|11th)", out: "11"}
      - {in: "(twelfth|12th)", out: "12"}
      - {in: "(last|final)", out: last}
      - {in: "(latest|newest|most recent|newer)", out: newest}
      - {in: "(oldest|earliest|older)", out: oldest}
      - {in: "(next|following)", out: next}
      - {in: previous, out: previous}
      - {in: other, out: other}
  number:
    values:
      - {in: "(one|1)", out: "1"}
      - {in: "(two|2)", out: "2"}
      - {in: "(three|3)", out: "3"}
      - {in: "(four|4)", out: "4"}
      - {in: "(five|5)", out: "5"}
      - {in: "(six|6)", out: "6"}
      - {in: "(seven|7)", out: "7"}
      - {in: "(eight|8)", out: "8"}
      - {in: "(nine|9)", out: "9"}
      - {in: "(ten|10)", out: "10"}
      - {in: "(eleven|11)", out: "11"}
      - {in: "(twelve|12)", out: "12"}
  folder:
    values:
      - {in: "(inbox|mailbox)", out: inbox}
      - {in: "(trash|bin|deleted items)", out: trash}
      - {in: drafts, out: drafts}
      - {in: archive, out: archive}
      - {in: "(junk|spam) folder", out: junk}
      - {in: "(sent (items|folder|mail|messages|emails)|outbox)", out: sent}
  status:
    values:
      - {in: "(unread|new|unopened|unseen|unchecked)", out: unread}
  flag:
    values:
      - {in: "(unread|new|unseen|not read)", out: unread}
      - {in: "(read|seen|done)", out: read}
      - {in: "(important|flagged|starred)", out: flagged}
      - {in: "(unimportant|not important)", out: unflagged}
  count:
    values: [{in: "(how many|how much|count|the number of)", out: "yes"}]
  every:
    values: [{in: "(all|every|everything|both)", out: "yes"}]
  action:
    values:
      - {in: "(send|forward)", out: send}
      - {in: "(delete|remove|trash|discard)", out: delete}
      - {in: save, out: save}
      - {in: read, out: read}
  part:
    values:
      - {in: "(text|message|body|wording)", out: body}
      - {in: "(recipient|address|person|name)", out: recipient}
      - {in: "(subject|title)", out: subject}

expansion_rules:
  mail: "(email|e-mail|e mail|mail|message)[s]"
  one: "(<mail>|<mail>|one[s])"
  the: "(the|the|my|a|an|any|that|this|{every} [of] [the|my])"
  who: "(from|from|by|sent by) [my|the] ({address:sender}|{name:sender})"
  when: "([from|on|of|in] {date}|since {date:since})"
  where: "(in|from) [the|my] {folder} [folder]"
  about: "(about|about|regarding|concerning|titled|with the subject) {topic}"
  which: "([<when>];[<where>];[<who>];[<about>])"
  narrowed: "(<when>|<where>|<who>|<who>|<about>) <which>"
  it: "(it|that|this|(that|this) <one>|them {every}|{every} of them)"
  some: "[<the>|{owner:sender}] [{position}] [{status}] <one> [that] [i got|i received] <which>"
  message: "(<it>|<it>|the <one> (<who>|<about>)|<some>|<some>|[<mail>] number {number:position}|<mail> {number:position}|the {position})"
  mails: "[<the>] [recent|latest|newest] [{status}] <mail>"
  person: "[my|the] ({address}|{name:recipient})"
  saying: "(saying|that says|to say|stating|[and] (say|(tell|telling) (him|her|them)|let (him|her|them) know)) [that] {text:body}"
  show: "(list|show [me]|check|check for|display|give me|tell me about|go through|look at|see|get|pull up)"
  look: "(search [for]|find [me]|look for|locate|look up|hunt for|filter)"
  got: "(do i have|have i got|have i (received|gotten)|did i (get|receive)|is there|are there|was there|were there)"
  read: "(read [me|out]|read|open|play|let me hear|listen to|hear|go to|start with)"
  "yes": "(yes|yes|yeah|yep|yup|affirmative)"
  agree: "(sure|go ahead|go for it|do it|do that|of course|certainly|absolutely|definitely|correct|that's (right|correct|it|fine|good)|sounds good|fine|perfect|exactly|confirm|i do|please do|that's the one|that one|i'm sure|it is|you can|do so|looks good)"
  "no": "(no|no|nope|nah|negative|no way|certainly not|absolutely not)"
  dont: "(don't|do not|never)"
  end: "([(that's|that is|this is) the] end of [the|my] (message|email|mail|dictation|reply|text)|(end|stop|finish) [the] (dictation|dictating)|end message)"

# When no sentence matches, these phrases are looked for, in this order, to fill the slots.
spot:
  - "<saying>"
  - "since {date:since}"
  - "[from|on] {date}"
  - "as {flag}"
  - "(number|message|email) {number:position}"
  - "to {address}"
  - "{address}"
  - "<who>"
  - "{owner:sender}"
  - "<about>"
  - "to [my|the] {name:recipient}"
  - "{position}"
  - "(in|from|my|check|open) [the|my] {folder}"
  - "{status}"
  - "{count}"
  - "{every}"

intents:
  end_dictation:
    data:
      - requires_context: *dictating
        sentences:
          - "(<end>|that's (all|it|everything)|that is (all|it)|[i'm|i am] (done|finished)|the end|end|over|send [it|that|the <mail>])"
          - "{text:body} <end>"
  correct:
    data:
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: review}
        sentences: ["(read (it|that|the (<mail>|draft|reply)|my (<mail>|draft|reply)) back [to me]|read back [the (<mail>|draft)]|what (have i got|do i have|did i say|does it say) so far)"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: last}
        sentences: ["((scratch|strike) that|(scratch|strike|delete|remove) the last (part|bit))"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: body}
        sentences: ["[no] (start (over|again)|(let me|i'll) (say|dictate) (it|that) again|redo it|rewrite it|dictate [it] again)"]
      - requires_context: *reviewing
        sentences:
          - "[<no>] ((change|set|make) the subject [to]|the subject (is|should be)) {text:subject}"
          - "[<no>] (change the (recipient|address) to|[send it|it's|it should go] (to|for)) <person> [instead]"
          - "[<no>] ((change|fix|correct|edit|redo) [the {part}|it|that]|[the] {part} is wrong|wrong {part})"
          - "[<no>] (change|replace|swap) {text:old} (to|with|into|for) {text:new}"
          - "[<no>] [it's|i said|make it|it should be] {text:new} instead of {text:old}"
          - "[<no>] [and] (add a (note|line|comment) [saying]|add|append) [that] {text:body}"
          - "[<no>] make that {text:new}"
  accept:
    data:
      - requires_context: *free
        sentences: ["(<yes> [<yes>] [<agree>] [thanks|thank you]|<agree> [<yes>])"]
      - requires_context: *asked
        sentences:
          - "<yes> [<agree>] [and] {action} [it|that|them|that one|the <mail>]"
          - "[<yes>] (okay|ok|all right|alright|good|great|uh-huh|uh huh|mm-hmm|mhm)"
  reject:
    data:
      - requires_context: *free
        sentences:
          - "<no> [<no>] [thanks|thank you|not (that one|now|yet|that)|that's (wrong|not it|not right)|keep it|leave it]"
          - "[<no>] <dont> [(delete|send|remove|forward|do|trash|mark|touch) [it|that|this|anything|that one|the <mail>] [yet]]"
          - "(not (that one|now|yet|that|really)|that's (wrong|not it|not right)|wrong [one]|keep it|leave it|i <dont> think so|neither|none of them|better not)"
          - "<yes> (<no> [wait]|wait [<no>]|hold on|hang on) [<dont>]"
  cancel:
    data:
      - requires_context: *free
        sentences:
          - "[<no>] (cancel|stop|abort|forget|drop|scrap|discard) [it|that|this|about it|reading|talking|the (<mail>|draft|reply)]"
          - "(never mind|nevermind|wait|hold on|hang on|pause|enough|that's enough|be quiet|quiet|shut up|i changed my mind)"
      - requires_context: *dictating
        sentences: ["(cancel [it|that|this|the (<mail>|draft|reply)]|never mind|forget it|stop|discard (it|the (<mail>|draft)))"]
  backchannel:
    data:
      - requires_context: *listening
        sentences: ["(uh-huh|uh huh|mm-hmm|mm hmm|mhm|mm|aha|okay|ok|right|all right|alright|i see|got it|oh|wow|nice|good|great|cool|interesting|really|makes sense) [okay|right]"]
  wait:
    data:
      - requires_context: *free
        sentences: ["([wait|hang on|hold on|give me] (a|one) (second|sec|moment|minute)|bear with me)"]
  unclear:
    data:
      - requires_context: *free
        sentences: ["(uh|um|er|erm|hmm|well|so|the|i|and|let me (think|see)|maybe|i don't know|[i'm] not sure)"]
  greeting:
    data:
      - requires_context: *free
        sentences: ["((hello|hi|hey) [there|again]|good (morning|afternoon|evening))"]
  goodbye:
    data:
      - requires_context: *free
        sentences: ["[thanks|thank you|<no>] (goodbye|good bye|bye [bye]|see you [later]|quit|exit|hang up|log (out|off)|good night|that's (all|everything) [for today]|that's it for today|nothing else|[i'm|we're] (done|finished)) [thanks|bye]"]
  thanks:
    data:
      - requires_context: *free
        sentences: ["[great|perfect|many] (thanks|thank you|cheers) [a lot|very much|so much]"]
  help:
    data:
      - requires_context: *free
        sentences: ["([i need] [some] help [me]|what (can|do|should) (i|you) (say|do) [here]|what are (my|the) (options|commands|choices)|how does this work|i'm (lost|confused|stuck)|instructions|how do i (reply|delete|forward|search|send|write) [a <mail>])"]
  repeat:
    data:
      - requires_context: *free
        sentences: ["[sorry] (repeat [it|that|yourself|the last (part|bit)]|say (it|that) again|say again|again|come again|pardon [me]|sorry|what|huh|what was that|what did you say|once more|one more time|i didn't (hear|catch|get) (that|you|it)|i missed that)"]
  continue:
    data:
      - requires_context: *free
        sentences: ["(continue [reading]|go on|carry on|keep (going|reading)|read on|resume|proceed|[read|hear|list|show me] (more|the rest)|what else|any more|anything else|the rest)"]
  next:
    data:
      - requires_context: *free
        sentences:
          - "[read [me]|play|open|show me|go [on] to|move [on] to|skip to|on to|what's|and] [the] (next|following) [<one>]"
          - "(skip [it|that|this|ahead|(this|that) <one>]|move on|another [one]|the one after [that|it])"
  previous:
    data:
      - requires_context: *free
        sentences:
          - "[read [me]|play|open|show me|[go] back to|go to|what was] [the] (previous [<one>]|<one> before [that|this|it])"
          - "[wait|hang on] ([go|step|skip] back [one]|back up)"
  undo:
    data:
      - requires_context: *free
        sentences: ["[oops|<no>] (undo [it|that|the (delete|deletion|last (change|action))]|take (it|that) back|revert [that]|reverse that|i didn't mean to (delete|do) (it|that))"]
      - requires_context: *dictating
        sentences: ["[oops|<no>] undo [it|that|the last (change|edit)]"]
  restore:
    data:
      - requires_context: *free
        sentences: ["[oops|<no>] ((undelete|restore|recover) [<message>] [<where>]|(bring|put|get|move) <message> back)"]
  unsupported:
    data:
      - requires_context: *free
        sentences: ["(unsubscribe [from <it>]|block (him|her|them|the sender)|(summarise|summarize) [<it>]|empty [the|my] (trash|bin))"]
  spell:
    data:
      - requires_context: *free
        sentences: ["[let me|i'll|i will] spell [it|that|the address|an address] [out]"]
  save:
    data:
      - requires_context: *free
        sentences: ["[<no>] (save [it|that|the (<mail>|draft|reply)] [as [a] draft|for later|(in|to) drafts]|keep it (as a draft|for later))"]
      - requires_context: *dictating
        sentences: ["save [it|that|this|the (<mail>|draft)] (as [a] draft|(in|to) drafts)"]
  send:
    data:
      - requires_context: *free
        sentences: ["(send [it|that|this|the (<mail>|draft|reply)|my (reply|draft)] [off]|(back to|resume|finish) (the|my) (draft|reply))"]
  mark:
    data:
      - requires_context: *free
        sentences: ["(mark|set|keep|leave|make) [<message>] [as] {flag} [again]"]
      - requires_context: *free
        slots: {flag: flagged}
        sentences: ["(flag|star) [<message>]"]
      - requires_context: *free
        slots: {flag: unflagged}
        sentences: ["(unflag|unstar|remove the (flag|star) [from]) [<message>]"]
      - requires_context: *free
        sentences: ["mark [<it>]"]
  delete:
    data:
      - requires_context: *free
        sentences:
          - "(delete|delete|remove|erase|trash|bin|junk|get rid of|throw (away|out)|toss|dump) [<message>|{every} <which>]"
          - "((move|put|send|throw) <message> (to|in|into) [the] (trash|bin|garbage)|throw <it> (away|out))"
  file:
    data:
      - requires_context: *free
        sentences: ["(archive [<message>]|(move|put|file) <message> (to|in|into) [the|my] ({folder:destination}|{name:destination}) [folder])"]
  details:
    data:
      - requires_context: *free
        sentences:
          - "([give me|tell me|show me|what are] [the|more] (details|info|information|headers) [(of|on|about|for) <message>]|tell me more about <it>)"
          - "(who (sent|wrote)|when (was|did)|what time (was|did)|who is|who's|who was|who else got) <message> [from|sent|arrive|come [in]|written|to]"
          - "((what's|what is|what was) (the (subject|date|sender) [of <message>]|<it> about)|(does <it> have|are there|is there) [any|an] attachment[s])"
  contact:
    data:
      - requires_context: *free
        sentences: ["(what's|what is|tell me|give me|look up|find|do i have) ({owner:sender} [email|mail] address|the [email] address (of|for) {name:sender})"]
  forward:
    data:
      - requires_context: *free
        sentences:
          - "(forward|pass on|share|redirect) [<message>] [(to|with) <person>] [<saying>]"
          - "(send|pass) (<it>|[a copy of] (the|that|this) [{position}] <one> <which>) [on|along] to <person> [<saying>]"
  reply:
    data:
      - requires_context: *free
        sentences:
          - "(reply|respond|answer|write back|(send|write|dictate) (a|an) (reply|answer|response)) [to] [<message>|him|her|them|[my] {name:sender}] [<saying>|(that|with) {text:body}]"
          - "(get back to (him|her|them|{name:sender})|tell (him|her|them) [that] {text:body})"
  compose:
    data:
      - requires_context: *free
        sentences:
          - "((send|write|compose|create|draft|start|dictate|make) [a|an] [new] <mail>|compose|[a] new <mail> to) [[to|for] <person>] [<about>] [<saying>|that {text:body}]"
          - "(send|write|drop|shoot) <person> (a|an) [new|quick] (<mail>|note|line) [<about>] [<saying>|that {text:body}]"
          - "(email|e-mail|mail|write to) <person> [<about>] [<saying>|that {text:body}]"
          - "(tell {name:recipient}|let {name:recipient} know) [that] {text:body}"
  list:
    data:
      - requires_context: *free
        sentences:
          - "[<show>|<got>|what are] <mails> [<where>]"
          - "{count} [{status}] <mail> [do i have|have i got|are there|did i get] [<where>]"
          - "(what's|what is|is there anything|anything) ({status}|<where>) [<when>]"
          - "([<show>|open|go to|refresh|update] [my|the] {folder} [folder]|list [them|everything]|overview|who (wrote|emailed) [to] [me])"
  search:
    data:
      - requires_context: *free
        sentences:
          - "(<show>|<look>|<got>|any) [<mails>|anything|something|everything] <narrowed>"
          - "{count} [{status}] [<mail>] [do i have|have i got|are there|are|did i get|came] <narrowed>"
          - "(did|has) [my|the] {name:sender} (write|written|email|emailed|reply|replied|(send|sent) [me] (anything|[a|an|any] <mail>)) [to] [me] [yet] <which>"
          - "(anything [{status}]|what came [in]|what did i get|[{status}] (emails|messages|mail)) <narrowed>"
          - "(<look>|<show>) {owner:sender} <mail>"
          - "search [my] <mail> for {topic}"
  read:
    data:
      - requires_context: *free
        sentences:
          - "<read> [<message>] [again|aloud|out [loud]|to me|from the (start|beginning|top)]"
          - "(what (does|did) (<message>|{name:sender}) (say|write|want) <which>|(show me|what's in|what is in) (<it>|the [{position}] (one|email|message) <which>))"
  inform:
    data:
      - requires_context: *free
        sentences:
          - "[and|what about|how about|i mean|i meant|take] (the [{position}] <one> <which>|[the] {position} [<one>]|number {number:position}|<narrowed>|that one|this one)"
      - requires_context: *choosing
        sentences: ["({number:position}|{flag}|[to|it's|i mean|send it to] <person>)"]
      - requires_context: *spelling
        sentences: ["{letters}"]
