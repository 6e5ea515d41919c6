# What users say to the mail assistant, as hassil data. It is model-written, with the train part of
# MASSIVE as evidence. The first sentence that matches wins. See docs/languages.md.
language: sv

states:
  - &free {state: [browsing, reading, confirming, choosing, spelling, reviewing]}
  - &asked {state: [confirming, reviewing]}
  - &choosing {state: [choosing]}
  - &spelling {state: [spelling]}
  - &dictating {state: [dictating]}
  - &reviewing {state: [reviewing]}
  - &listening {state: [browsing, reading, choosing, spelling]}

skip_words: [kolla om, se om, undrar om, tack, snälla, vänligen, var vänlig, var snäll och, är du snäll, kan du, skulle du kunna,
  kan jag, jag vill, jag vill att du, jag skulle vilja, jag behöver, jag måste, nu, bara, hej, olly, okej,
  alltså, liksom, öh, eh, ehm, hmm, ba, åt mig, för mig, då, också, gärna]

# These are never part of a name. Nor are the words of the closed lists.
stop_words: >-
  <mail> en ett min mitt mina din ditt hans hennes jag mig mej du dig vi oss han hon honom henne dem dom
  de den det där här denna detta är var har hade fått fick finns inte ej nej ja och eller men om att av
  från till för med på i angående gällande som säg säger vad vem när hur vilka vilket någon något några
  nåt nån skicka skickat skickade skriv skrivit skrev svara svar läs radera ta bort vidare igen tillbaka
  upp ut ännu än istället tack vänta förlåt menar adress ämne sedan sen kommit kom så hört

lists:
  name: {wildcard: true, most: 3}
  owner: {wildcard: true, most: 2, ending: "s", form: genitive}
  topic: {wildcard: true}
  text: {wildcard: true}
  letters: {wildcard: true}
  address: {wildcard: true, pattern: '\S+@\S+|((?<= )\S+ )?(\w |\S+ (punkt|understreck|bindestreck) ){0,40}\S+ (snabel-a|snabela|snabel a|at) (\S+ ){1,16}punkt (\w ){0,5}\S+( punkt \S+)*'}
  date:
    values:
      - {in: "(idag|i dag|dagens|i morse|imorse|ikväll|i kväll)", out: today}
      - {in: "((igår|i går) [kväll|morse]|gårdagens)", out: yesterday}
      - {in: "(i förrgår|iförrgår|för (två|2) dagar (sedan|sen))", out: 2 days ago}
      - {in: "för (tre|3) dagar (sedan|sen)", out: 3 days ago}
      - {in: "för (fyra|4) dagar (sedan|sen)", out: 4 days ago}
      - {in: "för (fem|5) dagar (sedan|sen)", out: 5 days ago}
      - {in: "[de] senaste (två|2) dagarna", out: last 2 days}
      - {in: "[de] senaste [tre|3] dagarna", out: last 3 days}
      - {in: "[den] senaste veckan", out: last 7 days}
      - {in: "(i måndags|måndag[ens])", out: monday}
      - {in: "(i tisdags|tisdag[ens])", out: tuesday}
      - {in: "(i onsdags|onsdag[ens])", out: wednesday}
      - {in: "(i torsdags|torsdag[ens])", out: thursday}
      - {in: "(i fredags|fredag[ens])", out: friday}
      - {in: "(i lördags|lördag[ens])", out: saturday}
      - {in: "(i söndags|söndag[ens])", out: sunday}
      - {in: "(den här veckan|denna vecka[n]|i veckan|veckans)", out: this week}
      - {in: "[i] förra veckan[s]", out: last week}
      - {in: "(den här månaden|denna månad)", out: this month}
      - {in: förra månaden, out: last month}
  position:
    values:
      - {in: "(första|ettan|översta)", out: "1"}
      - {in: "(andra|tvåan)", out: "2"}
      - {in: "(tredje|trean)", out: "3"}
      - {in: "(fjärde|fyran)", out: "4"}
      - {in: "(femte|femman)", out: "5"}
      - {in: sjätte, out: "6"}
      - {in: sjunde, out: "7"}
      - {in: åttonde, out: "8"}
      - {in: nionde, out: "9"}
      - {in: tionde, out: "10"}
      - {in: elfte, out: "11"}
      - {in: tolfte, out: "12"}
      - {in: sista, out: last}
      - {in: "(senaste|nyaste)", out: newest}
      - {in: äldsta, out: oldest}
      - {in: nästa, out: next}
      - {in: "(föregående|förra)", out: previous}
  number:
    values:
      - {in: "(ett|1)", out: "1"}
      - {in: "(två|2)", out: "2"}
      - {in: "(tre|3)", out: "3"}
      - {in: "(fyra|4)", out: "4"}
      - {in: "(fem|5)", out: "5"}
      - {in: "(sex|6)", out: "6"}
      - {in: "(sju|7)", out: "7"}
      - {in: "(åtta|8)", out: "8"}
      - {in: "(nio|9)", out: "9"}
      - {in: "(tio|10)", out: "10"}
      - {in: "(elva|11)", out: "11"}
      - {in: "(tolv|12)", out: "12"}
  folder:
    values:
      - {in: "(inkorg[en]|inbox[en]|brevlåda[n])", out: inbox}
      - {in: "(papperskorg[en]|borttagna)", out: trash}
      - {in: "(utkasten|mina utkast|utkastmappen)", out: drafts}
      - {in: "(skickade (mejl|meddelanden)|skickatmappen|utkorg[en])", out: sent}
      - {in: "arkiv[et]", out: archive}
      - {in: "skräppostmappen", out: junk}
  status:
    values:
      - {in: "(olästa|oläst|nya|nytt|ny|oöppnade)", out: unread}
  flag:
    values:
      - {in: "(oläst[a]|nytt|inte läst)", out: unread}
      - {in: "läst[a]", out: read}
      - {in: "(viktig[t|a]|flagga(t|d))", out: flagged}
      - {in: "oviktig[t|a]", out: unflagged}
  count:
    values: [{in: "(hur många|hur mycket|räkna|antalet)", out: "yes"}]
  every:
    values: [{in: "(alla|allt|allihop|båda)", out: "yes"}]
  action:
    values:
      - {in: "(skicka|vidarebefordra)", out: send}
      - {in: "(radera|ta bort|släng|kasta)", out: delete}
      - {in: spara, out: save}
      - {in: "läs [upp]", out: read}
  part:
    values:
      - {in: "(text[en]|innehållet)", out: body}
      - {in: "(mottagare[n]|adress[en])", out: recipient}
      - {in: "(ämne[t]|rubrik[en])", out: subject}

expansion_rules:
  mail: "((mejl|mejl|mail|email|emejl|brev)[et|en]|meddelande[t|n|na]|meddelande[t|n]|e-post[en]|e post|post[en])"
  it: "((det|den) [här|där]|detta|denna)"
  the: "(<it>|de|ett|min|mitt|mina|något|några|{every} [mina])"
  who: "(från|från|av) [min|mitt] ({address:sender}|{name:sender})"
  when: "([från] {date}|(sedan|sen) {date:since})"
  where: "(i|från|bland) [min] {folder}"
  about: "(om|om|angående|gällande|som (handlar om|gäller)|med ämnet) {topic}"
  which: "([<when>];[<where>];[<who>];[<about>])"
  narrowed: "(<when>|<where>|<who>|<who>|<about>) <which>"
  some: "[<the>|{date}|{owner:sender}] [{position}] [{status}] <mail> <which>"
  message: "(<it>|<it>|<mail> (<who>|<about>)|dem {every}|<some>|<some>|[<mail>] nummer {number:position}|<mail> {number:position}|[det|den] {position} <which>|<it> <narrowed>)"
  mails: "[<the>] [senaste] [{status}] <mail>"
  person: "[min|mitt] ({address}|{name:recipient})"
  saying: "(och (säg|skriv) [att]|som säger [att]|med texten|att) {text:body}"
  show: "(lista|visa [mig]|kolla [efter|upp]|checka|räkna upp|gå igenom|ge mig|berätta om|se)"
  look: "(sök [efter|upp]|leta (efter|upp|fram)|hitta|ta (fram|upp))"
  got: "(har jag [fått]|fick jag|finns det|har det kommit|kom det|är det)"
  read: "(läs [upp]|läs|läsa [upp]|öppna|spela upp|höra|lyssna på|låt mig höra|få höra)"
  "yes": "(ja|ja|japp|jajamän|jajamen|jo|yes|javisst|jadå|jepp)"
  agree: "(visst|kör [på]|gör det|gör så|absolut|självklart|gärna|[det] stämmer|det är (rätt|bra)|det blir bra|precis|just det|exakt|perfekt|det kan du göra)"
  "no": "(nej|nej|nä|näe|nix|nope|absolut inte)"
  end: "(slut på (meddelande[t]|mejlet|brevet|dikteringen)|meddelande[t] slut|(avsluta|sluta) (diktering[en]|diktera))"

# When no sentence matches, these phrases are looked for, in this order, to fill the slots.
spot:
  - "(och (säg|skriv) [att]|som säger [att]|med texten) {text:body}"
  - "(sedan|sen) {date:since}"
  - "[från] {date}"
  - "som {flag}"
  - "nummer {number:position}"
  - "till {address}"
  - "{address}"
  - "från [min|mitt] ({address:sender}|{name:sender})"
  - "(om|angående|gällande|gäller) {topic}"
  - "till [min|mitt] {name:recipient}"
  - "{position}"
  - "(i|från|min|kolla|öppna|visa) {folder}"
  - "{status}"
  - "{count}"
  - "{every}"

intents:
  end_dictation:
    data:
      - requires_context: *dictating
        sentences:
          - "(<end>|det (var|är) allt|[jag är] (klar|färdig)|klart|slut|skicka [det|mejlet])"
          - "{text:body} <end>"
  correct:
    data:
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: review}
        sentences: ["(läs upp (det|utkastet|meddelandet|mejlet) igen|läs (upp|tillbaka) (utkastet|det jag (har skrivit|skrev|sa))|vad står det hittills)"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: last}
        sentences: ["(stryk det [sista]|(stryk|ta bort|radera) [den] sista delen)"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: body}
        sentences: ["[nej] (börja om [från början]|gör om [det]|ta om det|[låt mig] diktera [det] (igen|om|på nytt))"]
      - requires_context: *reviewing
        sentences:
          - "[<no>] ((ändra|sätt) ämnet till|ämnet (är|ska vara)) {text:subject}"
          - "[<no>] (ändra mottagare[n] till|[skicka det|det ska] till) <person> [istället|i stället]"
          - "[<no>] ((ändra|rätta|redigera|byt) [{part}|det]|{part} är fel|fel {part})"
          - "[<no>] (ändra|byt [ut]|ersätt) {text:old} (till|mot|med) {text:new}"
          - "[<no>] lägg till [att] {text:body}"
  accept:
    data:
      - requires_context: *free
        sentences: ["(<yes> [<yes>] [<agree>]|<agree> [<yes>])"]
      - requires_context: *asked
        sentences:
          - "<yes> [<agree>] [och] {action} [<it>|dem] [<mail>]"
          - "[<yes>] (okej|ok|bra|mhm|mm)"
  reject:
    data:
      - requires_context: *free
        sentences:
          - "<no> [<no>] [inte (det|den|nu|än|ännu)|det är fel|behåll det|låt bli]"
          - "[<no>] (radera|skicka|ta|gör|släng|vidarebefordra|markera) [det|den] inte [bort] [<it>|något] [<mail>] [än|ännu]"
          - "(inte (det|den|nu|än|ännu)|[det är] fel|det stämmer inte|behåll (det|den)|låt (bli|det vara)|helst inte|ingen av dem)"
          - "<yes> (<no> [vänta]|vänta [<no>]|eller <no>)"
  cancel:
    data:
      - requires_context: *free
        sentences:
          - "[<no>] (avbryt[a]|stopp|stoppa|sluta|glöm|strunta i|skit i|kassera) [det|det här|läsa|prata|utkastet]"
          - "(vänta [lite]|paus[a]|det räcker|[var] tyst|jag har ångrat mig|strunt samma)"
      - requires_context: *dictating
        sentences: ["(avbryt [det|mejlet|meddelandet]|glöm det|strunta i det|stopp)"]
  backchannel:
    data:
      - requires_context: *listening
        sentences: ["(mm|mhm|aha|jaha|okej|ok|jaså|jag förstår|oj|bra|fint|kul|intressant|jaja)"]
  wait:
    data:
      - requires_context: *free
        sentences: ["(ett ögonblick|en sekund|vänta (en sekund|ett ögonblick|ett tag|en stund)|ge mig (en sekund|ett ögonblick))"]
  unclear:
    data:
      - requires_context: *free
        sentences: ["(öh|eh|ehm|hmm|alltså|och|jag|liksom|kanske|[jag] vet inte|få se)"]
  greeting:
    data:
      - requires_context: *free
        sentences: ["(hej|hejsan|hallå|tjena|tja|god (morgon|dag|kväll))"]
  goodbye:
    data:
      - requires_context: *free
        sentences: ["(hej då|hejdå|adjö|vi (ses|hörs)|ha det [bra]|god natt|avsluta|logga ut|det var allt [för idag]|inget mer|jag är klar|tack och hej)"]
  thanks:
    data:
      - requires_context: *free
        sentences: ["[bra|tusen] (tack|tackar) [så mycket|för hjälpen|ska du ha]"]
  help:
    data:
      - requires_context: *free
        sentences: ["(hjälp [mig]|vad (kan|ska) (jag|man|du) (säga|göra)|hur (fungerar|funkar) det [här]|vilka (kommandon|alternativ) finns [det]|instruktioner)"]
  repeat:
    data:
      - requires_context: *free
        sentences: ["[förlåt|ursäkta] ((upprepa|repetera) [det]|säg [det] igen|igen|en gång till|va|vad sa du|förlåt|ursäkta|jag hörde inte)"]
  continue:
    data:
      - requires_context: *free
        sentences: ["(fortsätt[a] [läsa|att läsa]|läs vidare|[läs|visa] (mer|fler|resten)|vad mer)"]
  next:
    data:
      - requires_context: *free
        sentences:
          - "[<read>|gå [vidare] till|hoppa till|ta|visa|och] nästa [<mail>]"
          - "(hoppa över [<it>] [<mail>]|gå vidare|skippa [<it>])"
  previous:
    data:
      - requires_context: *free
        sentences:
          - "[<read>|[gå] tillbaka till|gå till|ta|visa] [det|den] (föregående|förra) [<mail>]"
          - "([gå] tillbaka|backa|<mail> (innan|före))"
  undo:
    data:
      - requires_context: *free
        sentences: ["[oj|hoppsan|<no>] (ångra [det|raderingen|borttagningen])"]
      - requires_context: *dictating
        sentences: ["[oj|<no>] ångra [det|ändringen|det sista]"]
  restore:
    data:
      - requires_context: *free
        sentences: ["[oj|<no>] (återställ[a] [<message>] [<where>]|(ta|lägg|hämta|få|ha|flytta) tillbaka <message>)"]
  unsupported:
    data:
      - requires_context: *free
        sentences: ["(avprenumerera|blockera avsändaren|sammanfatta [<it>]|töm papperskorgen)"]
  spell:
    data:
      - requires_context: *free
        sentences: ["[låt mig|jag] (bokstavera[r]|stava[r]) [det|den|adressen]"]
  save:
    data:
      - requires_context: *free
        sentences: ["[<no>] spara [<it>|<mail>|utkastet] [som [ett] utkast|till senare]"]
      - requires_context: *dictating
        sentences: ["spara [<it>|<mail>] som [ett] utkast"]
  send:
    data:
      - requires_context: *free
        sentences: ["(skicka [iväg] [<it>|mejlet|meddelandet|svaret|utkastet|mitt utkast]|tillbaka till (utkastet|mitt utkast))"]
  mark:
    data:
      - requires_context: *free
        sentences:
          - "(markera|märk|sätt|lämna|behåll) [<message>] [som] {flag} [igen]"
          - "markera [<it>]"
      - requires_context: *free
        slots: {flag: flagged}
        sentences: ["(flagga|stjärnmarkera) [<message>]"]
  delete:
    data:
      - requires_context: *free
        sentences:
          - "(radera|radera|ta bort|ta bort|släng[a]|kasta [bort]|rensa bort) [<message>|{every} <which>]"
          - "((flytta|lägg|släng|kasta) <message> (till|i) papperskorgen|ta <it> bort|bort med <message>)"
  file:
    data:
      - requires_context: *free
        sentences: ["(arkivera [<message>]|(flytta|lägg) <message> (till|i) [mappen] ({folder:destination}|{name:destination}))"]
  details:
    data:
      - requires_context: *free
        sentences:
          - "[ge mig|visa|berätta] [mer|fler] (detaljer[na]|information|info) [om <message>]"
          - "(vem (skickade|skrev|har skickat)|när (kom|skickades|fick jag)|vem är|från vem är) <message> [från|ifrån]"
          - "(vad (är|var) (ämnet|rubriken)|vad handlar <it> om|(har <it>|finns det) [några|någon] (bilagor|bilaga))"
  contact:
    data:
      - requires_context: *free
        sentences: ["((vad är|ge mig|leta upp) {owner:sender}|vad har {name:sender} för) (adress|mejladress|e-postadress|mailadress)"]
  forward:
    data:
      - requires_context: *free
        sentences:
          - "(vidarebefordra|skicka vidare|vidaresänd|dela) [<message>] [(till|med) <person>] [<saying>]"
          - "(skicka|skicka över|mejla) (<it> [<mail>] [vidare]|<some> vidare) till <person> [<saying>]"
  reply:
    data:
      - requires_context: *free
        sentences:
          - "(svara|besvara|skriv tillbaka|(skriv[a]|skicka|diktera) [ett] svar) [på|till] [<message>|honom|henne|dem|[min] {name:sender}] [<saying>]"
  compose:
    data:
      - requires_context: *free
        sentences:
          - "((skicka|skriv|skriva|skapa|påbörja|diktera) [ett|en] [nytt|ny] <mail>|nytt <mail>) [till <person>] [<about>] [<saying>]"
          - "(skicka <person> ett <mail>|(mejla|maila) [till] <person>|skriv[a] till <person>) [<about>] [<saying>]"
          - "(säg till|hälsa|meddela) {name:recipient} att {text:body}"
  list:
    data:
      - requires_context: *free
        sentences:
          - "[<show>|<got>|vilka är] <mails> [<where>]"
          - "{count} [{status}] <mail> [har jag [fått]|finns det] [<where>]"
          - "([<got>] (något|nåt) {status}|[<show>|öppna|uppdatera] [min] {folder}|lista [dem|allt]|vem har (skrivit|mejlat) [mig])"
  search:
    data:
      - requires_context: *free
        sentences:
          - "(<show>|<look>|<got>) [<mails>|något|nåt|någonting] <narrowed>"
          - "{count} [{status}] [<mail>] [har jag [fått]|finns det|kom [det]|fick jag|är] <narrowed>"
          - "(har [min] {name:sender} (skrivit|mejlat|mailat|svarat|hört av sig|skickat [mig] (något|<mails>))|(skrev|mejlade|svarade) {name:sender}) [till] [mig] [än] <which>"
          - "(något|nåt|[några] [{status}] (mejl|meddelanden|mail)|vad kom) <narrowed>"
          - "(<look>|<show>) ({date}|{owner:sender}) <mail>"
  read:
    data:
      - requires_context: *free
        sentences:
          - "<read> [<message>] [igen|högt|från början]"
          - "(vad (skrev|skriver|säger|vill) {name:sender} <which>|vad står det [i <message>])"
  inform:
    data:
      - requires_context: *free
        sentences:
          - "[och|jag menar|jag menade|ta] ([det|den] {position} [<mail>] <which>|nummer {number:position}|[<it>|mejlet] <narrowed>|(det|den) (där|här))"
      - requires_context: *choosing
        sentences: ["({number:position}|[som] {flag}|[till|det är|jag menar|det ska till] <person>)"]
      - requires_context: *spelling
        sentences: ["{letters}"]
