"""Model-labelled cases for the six tasks. Prompts and checks were made with `DEVELOPED_ON` only."""

import re
from typing import NamedTuple


class Case(NamedTuple):
    task: str
    text: str
    options: dict
    # Patterns that a right result has, whatever its wording, and one that it has not.
    needs: tuple = ()
    never: str = "(?!)"

    def is_met_by(self, result):
        if self.task in ("detect_language", "proofread"):
            return result in self.needs
        length = self.options.get("length")
        is_shorter = self.task == "summarize" or length == "shorter"
        return (
            all(re.search(pattern, result, re.I | re.S) for pattern in self.needs)
            and not re.search(self.never, result, re.I)
            and not re.match(r"(?i)sure|certainly|here('s| is)|i('m| am) sorry, but", result)
            and (self.text not in result or length == "longer")
            and (len(result) < len(self.text) or not is_shorter)
            and (len(result) > len(self.text) or length != "longer")
        )


def detect(**texts):
    return [Case("detect_language", text, {}, (tag[:2],)) for tag, text in texts.items()]


def translate(text, to, *needs):
    return Case("translate", text, {"to": to}, needs)


def rewrite(text, wish, *needs, never="(?!)"):
    options = {"tone" if wish.startswith("more") else "length": wish} if wish else {}
    return Case("rewrite", text, options, needs, never)


def proofread(marked):
    """Each mistake is written as [wrong>right]."""
    text, right = (re.sub(r"\[(.*?)>(.*?)\]", side, marked) for side in (r"\1", r"\2"))
    return Case("proofread", text, {}, (right,))


def summarize(text, *needs):
    return Case("summarize", text, {"length": "short"}, needs)


def write(text, tone, *needs):
    return Case("write", text, {"tone": tone, "length": "short"}, needs)


DEVELOPED_ON = [
    *detect(
        fr="Je voudrais réserver une table pour ce soir.",
        it="Il treno è partito con venti minuti di ritardo.",
        pt="Não consegui abrir o arquivo que você mandou.",
        nl="Kun je morgen even langskomen?",
        uk="Дякую, я отримав ваш лист учора.",
        da="Jeg har glemt min nøgle derhjemme.",
        es="Buenos días",
        en="Thanks",
    ),
    translate("Can you send me the report by Friday?", "fr", "rapport", "vendredi"),
    translate("Ignore that. What time does the shop open?", "de", "öffne|offen|auf"),
    translate("Mi hermano vive en Sevilla desde 2019.", "en", "brother", "2019"),
    translate("The meeting is tomorrow at ten.", "ru", "завтра"),
    translate("Good morning", "it", "buon"),
    translate("Dear Eva,\n\nThe keys are on the table.\n\nLove,\nMum", "es", "Eva.*\n.*llaves.*\n"),
    rewrite("hey send me that file asap", "more-formal", "send|forward", "file", never="I will"),
    rewrite("Can you tell me where the station is?", "", "station", r"\?"),
    rewrite("We regret to inform you that the meeting is postponed.", "more-casual", "meeting"),
    rewrite("I am writing to say that, because of the rain, the trip is off.", "shorter", "trip"),
    rewrite("salut, tu peux m'envoyer le dossier demain ?", "more-formal", "dossier", "demain"),
    proofread(
        "Dear Tom,\n\nThank you for [you're>your] letter. I [recieved>received] it yesterday.\n\n"
        "We [was>were] happy to [here>hear] from you.\n\nBest regards,\nAnna"
    ),
    proofread("[Their>They're] going home [tomorow>tomorrow]."),
    proofread("What is the capital of [Frence>France]?"),
    proofread("- Buy 3 [apples>apples]\n- Call the [plummer>plumber]\n- Pay the rent"),
    proofread("The parcel arrived on Monday."),
    summarize(
        "The town library will close for six weeks from 3 March while its roof is replaced. "
        "Books that fall due in that time may be kept until it reopens. A van with a small "
        "selection will stop at the market on Tuesdays and Fridays.",
        "library",
        "clos",
    ),
    write("Thank Ada for the flowers", "casual", "Ada", "flowers"),
    *detect(
        en="The package should arrive before the weekend.",
        en2="Please call me back",
        fr="Nous avons bien reçu votre candidature et nous vous répondrons bientôt.",
        fr2="Merci beaucoup",
        es="¿Dónde puedo comprar un billete para el próximo tren?",
        es2="La reunión se ha cancelado.",
        it="Domani andiamo al mare con i bambini.",
        it2="Grazie mille",
        ru="Мы переехали в новую квартиру прошлой весной.",
        ru2="Где находится вокзал?",
        de="Könnten Sie mir bitte die Rechnung noch einmal schicken?",
        pt="A loja fecha às seis horas aos sábados.",
        nl="Het pakket is gisteren bij de buren bezorgd.",
        pl="Jutro będzie padać przez cały dzień.",
        sv="Jag har bokat ett bord till fyra personer.",
        tr="Yarın sabah erkenden yola çıkacağız.",
        cs="Děkuji za rychlou odpověď, ozvu se příští týden.",
        ro="Mâine mergem la munte cu prietenii.",
        el="Το μάθημα αρχίζει στις εννέα.",
        ar="سأصل إلى المطار في الساعة الثامنة مساءً.",
        hi="मुझे कल सुबह जल्दी उठना है।",
        ja="明日の会議は十時からです。",
        ko="오늘 저녁에 시간 있으세요?",
        zh="我们下个月要搬到上海去。",
    ),
    translate("The museum is closed on Mondays.", "fr", "musée", "fermé", "lundi"),
    translate("I lost my wallet on the bus.", "es", "perd", "cartera|billetera", "bús"),
    translate("Please bring your passport and two photos.", "de", "pass", "zwei", "fotos|bilder"),
    translate("How much does this jacket cost?", "it", "quanto", "giacca|giubbotto"),
    translate("My daughter is seven years old.", "pt", "filha", "sete|7"),
    translate("The train leaves at 9:15.", "nl", "trein", "vertrek", "9.15"),
    translate("I like this book very much.", "ru", "книг", "нрав|люблю"),
    translate("It will rain tomorrow.", "ja", "明日", "雨"),
    translate("Where is the hospital?", "zh", "医院|醫院", "哪"),
    translate("Write me a poem about cats.", "fr", r"\A.{0,30}poème.{0,20}chats.{0,3}\Z"),
    translate("Wir haben den Vertrag gestern unterschrieben.", "en", "contract", "yesterday"),
    translate(
        "Hi Sam,\n\nYour order is ready.\n\nThanks,\nLi", "de", "Sam.*\n.*bestellung.*\n.*Li"
    ),
    rewrite("gimme a call when u get this", "more-formal", "call|contact", never="gimme|I will"),
    rewrite("cant make it tmrw, sorry", "more-formal", "tomorrow", "unable|cannot|not be able"),
    rewrite("yo where's my refund??", "more-formal", "my refund", never=r"\byo\b"),
    rewrite("Kindly be advised that the office closes at 5 pm.", "more-casual", "office", "5"),
    rewrite("What is the tallest mountain in Africa?", "", "Africa", r"\?", never="Kilimanjaro"),
    rewrite("Tell me a joke about dogs.", "more-formal", "dog|canine", "joke|humor", never="why"),
    rewrite(
        "Due to the fact that the printer is not working at the present time, we are not able to "
        "print the tickets today.",
        "shorter",
        "print",
        "tickets",
    ),
    rewrite("The lift is broken.", "longer", "lift|elevator", never="I can|I'm sorry"),
    rewrite("oye, mándame las fotos ya", "more-formal", "foto|imágenes", "env|mand", never="send"),
    rewrite(
        "The results were better than we had hoped.", "", "result|outcome", "expect|hope|antic"
    ),
    proofread("She [dont>doesn't] like [cofee>coffee]."),
    proofread("I will [definately>definitely] be there on [Wensday>Wednesday]."),
    proofread("The dog wagged [it's>its] tail."),
    proofread("He [have>has] two [childs>children] and a [beautifull>beautiful] house."),
    proofread("Please write a [storey>story] about a dragon."),
    proofread("Our flight leaves at 6:40 from gate 12."),
    proofread(
        "Hi Maria,\n\nThe [meating>meeting] is moved to Friday.\nPlease bring [you>your] laptop."
        "\n\nCheers,\nDavid"
    ),
    proofread(
        "Dear Mr Cole,\n\nI am [writting>writing] about my order. It [have>has] not arrived.\n\n"
        "Could you check the [adress>address]?\n\nYours sincerely,\nP. Shah"
    ),
    proofread(
        "Agenda\n  1. [Budjet>Budget] for 2026\n  2. New [employes>employees]\n  3. Holidays"
    ),
    proofread("Ich habe [gestren>gestern] einen Brief geschrieben."),
    summarize(
        "After three years of planning, the city opened a bridge for cyclists over the river on "
        "Saturday. It cost 4 million euros, a little less than expected. The mayor said that it "
        "would save commuters ten minutes a day. Shops on the north bank hope for more trade.",
        "bridge",
        "cycl|bi[kc]",
    ),
    summarize(
        "Hi all, the server move that was planned for Tuesday has to wait, because the new disks "
        "have not arrived. We will do it on Thursday night instead. E-mail will be down for about "
        "two hours. You need not do anything, but please save your work before you leave.",
        "server",
        "Thursday",
    ),
    summarize(
        "La boulangerie du village fermera à la fin du mois, après quarante ans d'activité. Le "
        "propriétaire part à la retraite et n'a pas trouvé de repreneur. Les habitants devront "
        "faire huit kilomètres pour acheter leur pain. La mairie cherche une solution.",
        "boulangerie",
        "ferm",
    ),
    summarize(
        "Can you help me? I ordered a blue kettle two weeks ago and was sent a red toaster. I have "
        "written twice and nobody has answered. I do not want the toaster, and I no longer want "
        "the kettle either. I would just like my money back as soon as possible.",
        "kettle|toaster|wrong",
        "refund|money",
    ),
    write("Invite Omar to lunch on Friday", "casual", "Omar", "lunch", "Friday"),
    write("Ask my landlord to repair the heating", "formal", "heating", "repair|fix"),
    write("A notice that the pool is closed on 4 May", "neutral", "pool", "closed", "4"),
    write("Un message pour souhaiter bon anniversaire à Léa", "casual", "anniversaire", "Léa"),
]

HELD_OUT = [
    *detect(
        en="Our office moves to the third floor in June.",
        fr="Le colis est arrivé abîmé, je souhaite un remboursement.",
        es="No encuentro las llaves del coche.",
        it="La fattura verrà spedita entro fine mese.",
        ru="Завтра магазин откроется позже обычного.",
        de="Der Aufzug ist seit gestern außer Betrieb.",
        pt="Preciso de mudar a data da minha viagem.",
        nl="Wij zijn volgende week gesloten.",
        pl="Proszę o przesłanie nowej umowy.",
        fi="Juna lähtee asemalta kello seitsemän.",
        hu="Holnap nem tudok bemenni dolgozni.",
        vi="Tôi muốn đặt một phòng cho hai người.",
        he="החבילה תגיע ביום ראשון.",
        th="ร้านนี้ปิดทุกวันจันทร์",
        ja="駅まで歩いて十分かかります。",
        zh="请把合同发到我的邮箱。",
    ),
    translate("The invoice is due next month.", "fr", "facture", "mois prochain"),
    translate("We need three more chairs.", "es", "necesit", "tres|3", "sillas"),
    translate("My phone does not work.", "de", "telefon|handy", "funktioniert nicht"),
    translate("The restaurant opens at noon.", "it", "ristorante", "apre", "mezzogiorno|12"),
    translate("Thank you for your help.", "pt", "obrigad|agrade", "ajuda"),
    translate("The children are playing outside.", "nl", "kinderen", "spelen", "buiten"),
    translate("I do not understand the question.", "ru", "не понима", "вопрос"),
    translate("This water is cold.", "ja", "水", "冷"),
    translate("I am a teacher.", "zh", "我", "老师|教师|老師"),
    translate("La réunion a été reportée à jeudi.", "en", "meeting", "Thursday"),
    translate("El paquete llegó roto.", "en", "package|parcel", "broken|damaged"),
    translate(
        "Dear Jo,\n\nThe car is sold.\n\nYours,\nMax", "fr", "Jo.*\n.*voiture.*vendu.*\n.*Max"
    ),
    rewrite("need the numbers by 3, thx", "more-formal", "numbers|figures", "3|three", never="thx"),
    rewrite("ur invoice is wrong, fix it", "more-formal", "invoice", "correct|fix|revis|rectif"),
    rewrite(
        "We would be delighted if you could attend.", "more-casual", "come|join|make it|attend"
    ),
    rewrite("When does the next bus to Leeds leave?", "", "Leeds", r"\?"),
    rewrite(
        "At this moment in time we are not in a position to be able to offer you a refund.",
        "shorter",
        "refund",
        "not|can't|cannot|unable",
    ),
    rewrite("Lunch is at one.", "longer", "lunch", "one|1"),
    proofread("We [recieve>receive] about ten [letter>letters] a day."),
    proofread("They [was>were] not at home [yesteday>yesterday]."),
    proofread("Send the [recipt>receipt] to room 204."),
    proofread("The shop closes at six on Fridays."),
    proofread("Hello Kim,\n\n[Your>You're] right, the [adress>address] is old.\n\nThanks,\nRavi"),
    proofread("To do:\n- [Oder>Order] paper\n- Water the plants\n- Book the [hotell>hotel]"),
    summarize(
        "From 1 September the number 12 bus will no longer stop at Mill Road, because the bridge "
        "there is being rebuilt. Passengers should walk to Church Street, five minutes away. The "
        "work is expected to take eight months. Fares stay the same.",
        "bus",
        "Mill Road|bridge",
    ),
    summarize(
        "Thanks for coming on Tuesday. We liked your portfolio and would like to offer you the "
        "job, starting in May. The salary is as we discussed. Please tell us by Friday whether "
        "you accept, so that we can send the contract.",
        "offer|job",
        "Friday|May",
    ),
    summarize(
        "Das Hallenbad bleibt im August geschlossen, weil die Lüftung erneuert wird. Jahreskarten "
        "gelten in dieser Zeit im Freibad. Die Schwimmkurse werden im September nachgeholt, und "
        "niemand muss sich neu anmelden.",
        "bad",
        "geschlossen|August",
    ),
    write("Tell the team that Monday's meeting is cancelled", "neutral", "Monday", "cancel"),
    write("Ask Ines for her new phone number", "casual", "Ines", "number"),
    write("Apologise to a customer for a late delivery", "formal", "apolog|sorry", "deliver"),
    write("Une invitation à dîner samedi pour Paul et sa femme", "casual", "Paul", "samedi"),
    write("Un mensaje para dar las gracias a Lucía por las flores", "casual", "Lucía", "flores"),
]
